// Host code's, which the classes that it shares with kernels may hold. They have the sizes of GCC's.
namespace std {
template <class T> struct unique_ptr { void *words[1]; };
template <class T> struct shared_ptr { void *words[2]; };
template <class T> struct vector { void *words[3]; };
}
