// The work-item functions of a program that is built for launches with a global offset.
struct ucl_launch { ulong dimensions, x, y, z; };
__forceinline__ size_t ucl_offset(ucl_launch self, uint d) { return d == 0 ? self.x : d == 1 ? self.y : d == 2 ? self.z : 0; }
__forceinline__ size_t ucl_offset_id(ucl_launch self, uint d) { return ucl_offset(self, d) + get_global_id(d); }
__forceinline__ uint ucl_short_offset_id(ucl_launch self, uint d) { return uint(ucl_offset(self, d)) + ucl_global_id(d); }
#undef get_global_offset
#undef get_work_dim
#define get_global_offset(d) ucl_offset(ucl_self, d)
#define get_global_id(d) ucl_offset_id(ucl_self, d)
#define ucl_global_id(d) ucl_short_offset_id(ucl_self, d)
#define get_work_dim() uint(ucl_self.dimensions)
