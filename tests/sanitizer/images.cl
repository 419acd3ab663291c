#include "corpus.h"

#define PIXEL ((int2)(GID % 16, GID / 16))
constant sampler_t UNDEFINED = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void write_right_of_image(global const int *x, global int *z, write_only image2d_t canvas) {
    write_imagei(canvas, PIXEL + (int2)(FAULT, 0), (int4)(x[GID])); // bounds: write_right_of_image
    z[GID] = x[GID];
}
kernel void write_above_image(global const int *x, global int *z, write_only image2d_t canvas) {
    write_imagei(canvas, PIXEL - (int2)(0, FAULT), (int4)(x[GID])); // bounds: write_above_image
    z[GID] = x[GID];
}
kernel void read_with_no_sampler(global const int *x, global int *z, read_only image2d_t picture) {
    z[GID] = read_imagei(picture, PIXEL + (int2)(0, FAULT)).x; // bounds: read_with_no_sampler
}
kernel void read_with_no_addressing(global const int *x, global int *z, read_only image2d_t picture) {
    int2 left = PIXEL - (int2)(1, 0);
#if FAULT
    int value = read_imagei(picture, UNDEFINED, left).x; // bounds: read_with_no_addressing
#else
    int value = read_imagei(picture, EDGE, left).x;
#endif
    z[GID] = left.x < 0 ? value : x[GID];
}
