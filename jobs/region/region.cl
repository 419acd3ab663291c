// Blends a part of one picture into a part of another. Steps and offsets are in bytes.
kernel void blend(global const uchar *overlay, uint overlay_step, uint overlay_offset,
                  global uchar *canvas, uint canvas_step, uint canvas_offset,
                  uint rows, uint cols, uint weight) {
    uint x = get_global_id(0), y = get_global_id(1);
    if (x >= cols || y >= rows) return;
    global uchar *pixel = canvas + canvas_offset + y * canvas_step + 4 * x;
    uint4 over = convert_uint4(vload4(x, overlay + overlay_offset + y * overlay_step));
    uint4 under = convert_uint4(vload4(0, pixel));
    vstore4(convert_uchar4((over * weight + under * (256 - weight) + 128) / 256), 0, pixel);
}
