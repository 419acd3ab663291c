#ifndef BODY_H
#define BODY_H

// A float2 is aligned to 8 bytes, so this takes 24 and not 20.
typedef struct {
    float2 pos;
    float2 vel;
    float mass;
} Body;

typedef struct {
    float dt;
    // Keeps close encounters finite, and makes a body's pull on itself zero instead of NaN.
    float softening;
} Physics;

#endif
