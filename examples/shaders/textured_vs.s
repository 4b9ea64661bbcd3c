; gl_Position = mvp * vec4(position, 1); texcoord = uv
;
; s[0:1] the fetch shader, s[2:3] its vertex buffers, s[4:7] the constant buffer Transform

    s_mov_b32 vcc_hi, lit(0)            ; the build makes this point at the footer
    s_swappc_b64 s[0:1], s[0:1]         ; leaves position in v[4:6] and uv in v[8:9]
    s_buffer_load_dwordx16 s[8:23], s[4:7], 0
    s_waitcnt lgkmcnt(0)

    v_mul_f32 v0, s8, v4
    v_mul_f32 v1, s9, v4
    v_mul_f32 v2, s10, v4
    v_mul_f32 v3, s11, v4
    v_mac_f32 v0, s12, v5
    v_mac_f32 v1, s13, v5
    v_mac_f32 v2, s14, v5
    v_mac_f32 v3, s15, v5
    v_mac_f32 v0, s16, v6
    v_mac_f32 v1, s17, v6
    v_mac_f32 v2, s18, v6
    v_mac_f32 v3, s19, v6
    v_add_f32 v0, s20, v0
    v_add_f32 v1, s21, v1
    v_add_f32 v2, s22, v2
    v_add_f32 v3, s23, v3
    exp pos0 v0, v1, v2, v3 done
    exp param0 v8, v9, off, off
    s_endpgm
