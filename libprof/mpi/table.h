/*
 * The MPI routines that are timed. Whoever includes this defines ROUTINE(name, ...), where the rest
 * initialises a struct routine (routines.h). A bare number is the position of an argument, from 1.
 */
/* clang-format off */

/* With MPI 4's twin, whose counts have 64 bits. */
#define COUNTED(name, ...) \
	ROUTINE(name, __VA_ARGS__) \
	ROUTINE(name##_c, .is_large = true, __VA_ARGS__)
#define PLAIN(name) ROUTINE(name, .waits = false)

#define OUT(count_, type_, ...) .out = {.count = count_, .type = type_, __VA_ARGS__}
#define IN(count_, type_, ...) .in = {.count = count_, .type = type_, __VA_ARGS__}

PLAIN(Init)
PLAIN(Init_thread)
PLAIN(Finalize)
PLAIN(Session_init)
PLAIN(Session_finalize)

#define SEND OUT(2, 3, .peer = 4), .tag = 5, .communicator = 6
#define SENDS(blocking, immediate) \
	COUNTED(blocking, SEND, .waits = true) \
	COUNTED(immediate, SEND, .request = 7) \
	COUNTED(blocking##_init, SEND, .request = 7, .is_persistent = true)
#define RECEIVE IN(2, 3, .peer = 4), .arrival = ARRIVAL_MESSAGE, .communicator = 6
#define EXCHANGE OUT(2, 3, .peer = 4), .tag = 5, IN(7, 8, .peer = 9), .communicator = 11
#define REPLACE OUT(2, 3, .peer = 4), .tag = 5, IN(2, 3, .peer = 6), .communicator = 8

SENDS(Send, Isend)
SENDS(Bsend, Ibsend)
SENDS(Rsend, Irsend)
SENDS(Ssend, Issend)
COUNTED(Recv, RECEIVE, .status = 7, .waits = true)
COUNTED(Irecv, RECEIVE, .request = 7)
COUNTED(Recv_init, RECEIVE, .request = 7, .is_persistent = true)
COUNTED(Sendrecv, EXCHANGE, .arrival = ARRIVAL_MESSAGE, .status = 12, .waits = true)
COUNTED(Sendrecv_replace, REPLACE, .arrival = ARRIVAL_MESSAGE, .status = 9, .waits = true)
/* MPICH leaves the status of these two empty. */
COUNTED(Isendrecv, EXCHANGE, .request = 12)
COUNTED(Isendrecv_replace, REPLACE, .request = 9)
ROUTINE(Probe, .waits = true)
PLAIN(Iprobe)
ROUTINE(Mprobe, .communicator = 3, .message = 4, .waits = true)
ROUTINE(Improbe, .communicator = 3, .flag = 4, .message = 5)
COUNTED(Mrecv, .arrival = ARRIVAL_MESSAGE, .message = 4, .status = 5)
COUNTED(Imrecv, .arrival = ARRIVAL_MESSAGE, .message = 4, .request = 5)
COUNTED(Buffer_detach, .waits = false)

#define ONE_REQUEST(action_) .action = (action_), .requests = 1
#define REQUESTS(action_) .action = (action_), .request_count = 1, .requests = 2

ROUTINE(Start, ONE_REQUEST(ACTION_START))
ROUTINE(Startall, REQUESTS(ACTION_START))
ROUTINE(Request_free, ONE_REQUEST(ACTION_FREE))
ROUTINE(Wait, ONE_REQUEST(ACTION_COMPLETE), .status = 2, .waits = true)
ROUTINE(Waitall, REQUESTS(ACTION_COMPLETE), .status = 3, .waits = true)
ROUTINE(Waitany, REQUESTS(ACTION_COMPLETE), .indices = 3, .status = 4, .waits = true)
ROUTINE(Waitsome, REQUESTS(ACTION_COMPLETE), .index_count = 3, .indices = 4, .status = 5,
	.waits = true)
ROUTINE(Test, ONE_REQUEST(ACTION_COMPLETE), .flag = 2, .status = 3)
ROUTINE(Testall, REQUESTS(ACTION_COMPLETE), .flag = 3, .status = 4)
ROUTINE(Testany, REQUESTS(ACTION_COMPLETE), .indices = 3, .flag = 4, .status = 5)
ROUTINE(Testsome, REQUESTS(ACTION_COMPLETE), .index_count = 3, .indices = 4, .status = 5)
PLAIN(Request_get_status)
PLAIN(Cancel)

/* The communicator comes last, but for an info and a request. */
#define FORMS(DEFINE, blocking, immediate, last, ...) \
	DEFINE(blocking, .is_collective = true, .communicator = last, .waits = true, __VA_ARGS__) \
	DEFINE(immediate, .is_collective = true, .communicator = last, .request = (last) + 1, \
	       __VA_ARGS__) \
	DEFINE(blocking##_init, .is_collective = true, .communicator = last, \
	       .request = (last) + 2, .is_persistent = true, __VA_ARGS__)
#define COLLECTIVE(...) FORMS(COUNTED, __VA_ARGS__)
#define EACH .blocks = BLOCKS_EQUAL
#define VARIED .blocks = BLOCKS_VARIED
#define TYPED .blocks = BLOCKS_TYPED
#define NEIGHBOURS .partners = PARTNERS_NEIGHBOURS

FORMS(ROUTINE, Barrier, Ibarrier, 1)
COLLECTIVE(Bcast, Ibcast, 5, .root = 4, OUT(2, 3, .who = WHO_ROOT), IN(2, 3, .who = WHO_OTHERS))
COLLECTIVE(Reduce, Ireduce, 7, .root = 6, OUT(3, 4, .who = WHO_MEMBERS), IN(3, 4, .who = WHO_ROOT))
COLLECTIVE(Allreduce, Iallreduce, 6, OUT(3, 4), IN(3, 4))
COLLECTIVE(Scan, Iscan, 6, OUT(3, 4), IN(3, 4))
COLLECTIVE(Exscan, Iexscan, 6, OUT(3, 4), IN(3, 4, .who = WHO_NOT_FIRST))
COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6, .partners = PARTNERS_LOCAL, OUT(3, 4, VARIED),
	   IN(3, 4, .blocks = BLOCKS_OWN))
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6, .partners = PARTNERS_LOCAL,
	   OUT(3, 4, EACH), IN(3, 4))
COLLECTIVE(Gather, Igather, 8, .root = 7, OUT(2, 3, .buffer = 1, .who = WHO_MEMBERS),
	   IN(5, 6, EACH, .who = WHO_ROOT))
COLLECTIVE(Gatherv, Igatherv, 9, .root = 8, OUT(2, 3, .buffer = 1, .who = WHO_MEMBERS),
	   IN(5, 7, VARIED, .who = WHO_ROOT))
COLLECTIVE(Scatter, Iscatter, 8, .root = 7, OUT(2, 3, EACH, .who = WHO_ROOT),
	   IN(5, 6, .buffer = 4, .who = WHO_MEMBERS))
COLLECTIVE(Scatterv, Iscatterv, 9, .root = 8, OUT(2, 4, VARIED, .who = WHO_ROOT),
	   IN(6, 7, .buffer = 5, .who = WHO_MEMBERS))
COLLECTIVE(Allgather, Iallgather, 7, OUT(2, 3, .buffer = 1), IN(5, 6, EACH))
COLLECTIVE(Allgatherv, Iallgatherv, 8, OUT(2, 3, .buffer = 1), IN(5, 7, VARIED))
COLLECTIVE(Alltoall, Ialltoall, 7, OUT(2, 3, EACH, .buffer = 1), IN(5, 6, EACH))
COLLECTIVE(Alltoallv, Ialltoallv, 9, OUT(2, 4, VARIED, .buffer = 1), IN(6, 8, VARIED))
COLLECTIVE(Alltoallw, Ialltoallw, 9, OUT(2, 4, TYPED, .buffer = 1), IN(6, 8, TYPED))
COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, 7, NEIGHBOURS, OUT(2, 3), IN(5, 6, EACH))
COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, 8, NEIGHBOURS, OUT(2, 3), IN(5, 7, VARIED))
COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 7, NEIGHBOURS, OUT(2, 3, EACH), IN(5, 6, EACH))
COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 9, NEIGHBOURS, OUT(2, 4, VARIED),
	   IN(6, 8, VARIED))
COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 9, NEIGHBOURS, OUT(2, 4, TYPED),
	   IN(6, 8, TYPED))

#define GET_ACCUMULATE OUT(2, 3, .peer = 7), IN(5, 6, .peer = 7), .operation = 11

COUNTED(Put, OUT(2, 3, .peer = 4))
COUNTED(Rput, OUT(2, 3, .peer = 4), .request = 9)
COUNTED(Get, IN(2, 3, .peer = 4))
COUNTED(Rget, IN(2, 3, .peer = 4), .request = 9)
COUNTED(Accumulate, OUT(2, 3, .peer = 4))
COUNTED(Raccumulate, OUT(2, 3, .peer = 4), .request = 10)
COUNTED(Get_accumulate, GET_ACCUMULATE)
COUNTED(Rget_accumulate, GET_ACCUMULATE, .request = 13)
ROUTINE(Fetch_and_op, OUT(0, 3, .peer = 4), IN(0, 3, .peer = 4), .operation = 6)
ROUTINE(Compare_and_swap, OUT(0, 4, .peer = 5), IN(0, 4, .peer = 5))
COUNTED(Win_create, .waits = false)
COUNTED(Win_allocate, .waits = false)
COUNTED(Win_allocate_shared, .waits = false)
PLAIN(Win_create_dynamic)
PLAIN(Win_attach)
PLAIN(Win_detach)
PLAIN(Win_free)
PLAIN(Win_fence)
PLAIN(Win_start)
PLAIN(Win_complete)
PLAIN(Win_post)
PLAIN(Win_wait)
PLAIN(Win_test)
PLAIN(Win_lock)
PLAIN(Win_lock_all)
PLAIN(Win_unlock)
PLAIN(Win_unlock_all)
PLAIN(Win_flush)
PLAIN(Win_flush_all)
PLAIN(Win_flush_local)
PLAIN(Win_flush_local_all)
PLAIN(Win_sync)

/* After the count come the type, and a status or a request. */
#define ACCESSES(manner, count) \
	COUNTED(File_read##manner, .arrival = ARRIVAL_FILE, .status = (count) + 2) \
	COUNTED(File_write##manner, OUT(count, (count) + 1))
#define IMMEDIATE_ACCESSES(manner, count) \
	COUNTED(File_iread##manner, .arrival = ARRIVAL_FILE, .request = (count) + 2) \
	COUNTED(File_iwrite##manner, OUT(count, (count) + 1), .request = (count) + 2)
#define SPLIT_ACCESSES(manner, count) \
	COUNTED(File_read##manner##_begin, .waits = false) \
	ROUTINE(File_read##manner##_end, .arrival = ARRIVAL_FILE, .status = 3) \
	COUNTED(File_write##manner##_begin, OUT(count, (count) + 1)) \
	PLAIN(File_write##manner##_end)

ACCESSES(, 3)
ACCESSES(_all, 3)
ACCESSES(_at, 4)
ACCESSES(_at_all, 4)
ACCESSES(_shared, 3)
ACCESSES(_ordered, 3)
IMMEDIATE_ACCESSES(, 3)
IMMEDIATE_ACCESSES(_all, 3)
IMMEDIATE_ACCESSES(_at, 4)
IMMEDIATE_ACCESSES(_at_all, 4)
IMMEDIATE_ACCESSES(_shared, 3)
SPLIT_ACCESSES(_all, 3)
SPLIT_ACCESSES(_at_all, 4)
SPLIT_ACCESSES(_ordered, 3)
PLAIN(File_open)
PLAIN(File_close)
PLAIN(File_delete)
PLAIN(File_preallocate)
PLAIN(File_seek)
PLAIN(File_seek_shared)
PLAIN(File_set_atomicity)
PLAIN(File_set_info)
PLAIN(File_set_size)
PLAIN(File_set_view)
PLAIN(File_sync)

PLAIN(Comm_create)
PLAIN(Comm_create_from_group)
PLAIN(Comm_create_group)
PLAIN(Comm_dup)
PLAIN(Comm_dup_with_info)
ROUTINE(Comm_idup, .request = 3)
ROUTINE(Comm_idup_with_info, .request = 4)
PLAIN(Comm_split)
PLAIN(Comm_split_type)
PLAIN(Comm_free)
PLAIN(Comm_accept)
PLAIN(Comm_connect)
PLAIN(Comm_disconnect)
PLAIN(Comm_join)
PLAIN(Comm_spawn)
PLAIN(Comm_spawn_multiple)
PLAIN(Intercomm_create)
PLAIN(Intercomm_create_from_groups)
PLAIN(Intercomm_merge)
PLAIN(Cart_create)
PLAIN(Cart_sub)
PLAIN(Graph_create)
PLAIN(Dist_graph_create)
PLAIN(Dist_graph_create_adjacent)
