#include "body.h"

// One semi-implicit Euler step, in units where the gravitational constant is 1.
//
// Every item needs every body, so the work-group fetches them together, a tile at a time.
kernel void move_bodies(uint n, Physics physics, global const Body *bodies, global Body *moved,
                        local Body *tile)
{
    uint i = get_global_id(0), item = get_local_id(0), tile_size = get_local_size(0);
    // Spare items shadow the last body: they must still fetch, and reach each barrier.
    float2 pos = bodies[min(i, n - 1)].pos;

    float2 pull = 0.0f;
    for (uint start = 0; start < n; start += tile_size) {
        uint count = min(tile_size, n - start);
        if (item < count)
            tile[item] = bodies[start + item];
        barrier(CLK_LOCAL_MEM_FENCE);

        for (uint j = 0; j < count; j++) {
            float2 apart = tile[j].pos - pos;
            float inverse = rsqrt(dot(apart, apart) + physics.softening * physics.softening);
            pull += tile[j].mass * inverse * inverse * inverse * apart;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    if (i < n) {
        float2 vel = bodies[i].vel + physics.dt * pull;
        moved[i].pos = pos + physics.dt * vel;
        moved[i].vel = vel;
        moved[i].mass = bodies[i].mass;
    }
}
