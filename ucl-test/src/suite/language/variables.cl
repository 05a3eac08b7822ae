typedef struct { char tag; float weight; short2 pair; } Entry;

global int launches = 100;
int bins[4];
const Entry entries[3] = { { 'a', 0.5f, (short2)(1, -2) }, [2] = { .weight = 8 } };
const int rows = 2;
global ulong grid[2][3] = { { 1, 2, 3 }, { 1UL << 40 } };
global int *global remembered;

int next_ticket(void) {
    static int ticket = 7;
    return atomic_inc(&ticket);
}

void count(int value) { atomic_inc(&bins[value % 4]); }

kernel void tally(global const int *values, global int *tickets) {
    const size_t i = get_global_id(0);
    count(values[i]);
    tickets[i] = next_ticket();
    if (i == 0) launches += 1;
}

kernel void report(global long *out) {
    remembered = &launches;
    *out++ = *remembered;
    *out++ = entries[0].tag + entries[0].pair.y;
    *out++ = 2 * (entries[0].weight + entries[1].weight + entries[2].weight);
    for (int row = 0; row < rows; ++row) *out++ = grid[row][0] + grid[row][2];
}

kernel void poke(int at) { bins[at] = 1; }
