; if (i < count) y[i] += scale * x[i], in groups of 64
;
; s[0:3] the buffer x, s[4:7] the buffer y, s[8:11] the constant buffer Parameters, s12 the group's id

    s_mov_b32 vcc_hi, lit(0)            ; the build makes this point at the footer
    s_buffer_load_dwordx2 s[8:9], s[8:11], 0
    s_lshl_b32 s12, s12, 6
    v_add_i32 v0, vcc, s12, v0
    s_waitcnt lgkmcnt(0)
    v_cmpx_gt_u32 vcc, s9, v0
    s_cbranch_execz done

    buffer_load_dword v1, v0, s[0:3], 0 idxen
    buffer_load_dword v2, v0, s[4:7], 0 idxen
    s_waitcnt vmcnt(0)
    v_mac_f32 v2, s8, v1
    buffer_store_dword v2, v0, s[4:7], 0 idxen
done:
    s_endpgm
