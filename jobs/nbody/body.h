#ifndef BODY_H
#define BODY_H

// A float3 takes the room of a float4, so this is 48 bytes and not 28.
typedef struct {
    float3 pos;
    float3 vel;
    float mass;
} Body;

typedef struct {
    float dt;
    // Keeps close encounters finite, and makes a body's pull on itself zero instead of NaN.
    float softening;
} Physics;

#endif
