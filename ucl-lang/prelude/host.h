// Work-item functions, barriers and fences on the host, where the backend defines `ucl_item`.
#define UCL_HOST 1
#define UCL_UNROLL
// The rewrite adds values with no effect.
#pragma GCC diagnostic ignored "-Wunused-value"
#define UCL_INFINITY __builtin_huge_valf()
#define UCL_NAN __builtin_nanf("")
#define get_local_id(d) ((size_t)ucl_self.local_id((uint)(d)))
#define get_local_size(d) ((size_t)ucl_self.local_size((uint)(d)))
#define get_group_id(d) ((size_t)ucl_self.group_id((uint)(d)))
#define get_num_groups(d) ((size_t)ucl_self.num_groups((uint)(d)))
#define get_global_id(d) ((size_t)ucl_self.global_id((uint)(d)))
#define get_global_size(d) ((size_t)ucl_self.global_size((uint)(d)))
#define get_global_offset(d) ((size_t)ucl_self.global_offset((uint)(d)))
#define get_work_dim() ((uint)ucl_self.work_dim())
#define barrier(flags) ((void)(flags), ucl_self.barrier(__FILE__, __LINE__))
#define mem_fence(flags) ((void)(flags), __atomic_thread_fence(__ATOMIC_SEQ_CST))
#define read_mem_fence mem_fence
#define write_mem_fence mem_fence
