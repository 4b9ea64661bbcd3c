; color = texture(albedo, texcoord) * tint
;
; s[0:7] the texture albedo, s[8:11] its sampler, s[12:15] the constant buffer Material, s16 the primitive mask

    s_mov_b32 vcc_hi, lit(0)            ; the build makes this point at the footer
    s_mov_b32 m0, s16
    s_mov_b64 s[20:21], exec
    s_wqm_b64 exec, exec                ; the sample needs its neighbours' coordinates
    v_interp_p1_f32 v2, v0, attr0.x
    v_interp_p1_f32 v3, v0, attr0.y
    v_interp_p2_f32 v2, v1, attr0.x
    v_interp_p2_f32 v3, v1, attr0.y
    s_mov_b64 exec, s[20:21]
    image_sample v[0:3], v[2:3], s[0:7], s[8:11] dmask:0xf
    s_buffer_load_dwordx4 s[16:19], s[12:15], 0
    s_waitcnt vmcnt(0) lgkmcnt(0)

    v_mul_f32 v0, s16, v0
    v_mul_f32 v1, s17, v1
    v_mul_f32 v2, s18, v2
    v_mul_f32 v3, s19, v3
    v_cvt_pkrtz_f16_f32 v0, v0, v1
    v_cvt_pkrtz_f16_f32 v1, v2, v3
    exp mrt0 v0, v0, v1, v1 done compr vm
    s_endpgm
