//! Every wrapper, read back by an independent decoder.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions, Register};
use rung_masm::Precision::{Double, Single};
use rung_masm::registers::*;
use rung_masm::{Cond, Cpu, FloatOp, Masm, Mem, Reg, Rounding, ShiftOp};

const ADDRESS: u32 = 0x1000;

fn assemble(emit: impl FnOnce(&mut Masm)) -> Vec<u8> {
    let mut masm = Masm::new(Cpu { avx2: true, bmi: true, lzcnt: true, ..Cpu::default() });
    emit(&mut masm);
    let code = masm.finish();
    code.placed_at(ADDRESS)[..code.instructions_len()].to_vec()
}

fn listing(bytes: &[u8]) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_memory_size_options(MemorySizeOptions::Always);
    options.set_branch_leading_zeros(false);
    options.set_signed_immediate_operands(true);
    let lines = Decoder::with_ip(64, bytes, ADDRESS.into(), DecoderOptions::NONE).into_iter().map(|instruction| {
        let mut line = String::new();
        formatter.format(&instruction, &mut line);
        line.replace(" ptr", "")
    });
    lines.collect::<Vec<_>>().join("; ")
}

macro_rules! check {
    ($($method:ident($($argument:expr),*) => $text:literal, $length:literal;)*) => {
        let mut wrong = Vec::new();
        $(let bytes = assemble(|masm| masm.$method($($argument),*));
        if (listing(&bytes).as_str(), bytes.len()) != ($text, $length) {
            wrong.push(format!("{} in {} bytes, not {} in {}", listing(&bytes), bytes.len(), $text, $length));
        })*
        assert!(wrong.is_empty(), "{wrong:#?}");
    };
}

#[test]
fn avx_instructions() {
    use rung_masm::Avx::*;
    use rung_masm::Width::{Full, Half};
    let (one, two, three) = ([XMM1.into()], [XMM1.into(), XMM2.into()], [XMM1.into(), XMM2.into(), XMM14.into()]);
    let mem = [RBX.at(8).into()];
    check! {
        avx(Add(S8), Full, XMM0, &two) => "vpaddb ymm0,ymm1,ymm2", 4;
        avx(Greater(S64), Half, XMM15, &two) => "vpcmpgtq xmm15,xmm1,xmm2", 5;
        avx(ShrEach(S64), Full, XMM0, &two) => "vpsrlvq ymm0,ymm1,ymm2", 5;
        avx(Shl(S64, 3), Full, XMM3, &one) => "vpsllq ymm3,ymm1,3", 5;
        avx(Sar(S32, 3), Full, XMM3, &one) => "vpsrad ymm3,ymm1,3", 5;
        avx(Widen { from: S16, to: S64, signed: false }, Full, XMM0, &mem) => "vpmovzxwq ymm0,qword [rbx+8]", 6;
        avx(PermuteLongs(8), Full, XMM0, &one) => "vpermq ymm0,ymm1,8", 6;
        avx(FloatToInt(Double), Full, XMM0, &one) => "vcvttpd2dq xmm0,ymm1", 4;
        avx(Blend, Full, XMM0, &three) => "vpblendvb ymm0,ymm1,ymm2,ymm14", 6;
        avx(Test, Full, XMM0, &one) => "vptest ymm0,ymm1", 5;
        avx_store(32, RBX.at(8), XMM3) => "vmovups ymmword [rbx+8],ymm3", 5;
        avx_byte_signs(Full, RAX, XMM3) => "vpmovmskb eax,ymm3", 4;
        fused_multiply_add(Double, XMM0, XMM1, XMM2.into()) => "vfmadd231sd xmm0,xmm1,xmm2", 5;
        leave_avx() => "vzeroupper", 3;
    }
}

#[test]
fn integer_instructions() {
    let mem = RBX.at(8);
    check! {
        add(S32, RAX, RCX) => "add eax,ecx", 2;
        sub(S64, R9, mem) => "sub r9,qword [rbx+8]", 4;
        xor(S8, mem, RSI) => "xor byte [rbx+8],sil", 4;
        cmp(S32, mem, -1) => "cmp dword [rbx+8],-1", 4;
        cmp(S8, mem, 1) => "cmp byte [rbx+8],1", 4;
        cmp(S8, RAX, 1) => "cmp al,1", 2;
        and(S32, RAX, 0x100) => "and eax,100h", 5;
        and(S16, RDX, 0x100) => "and dx,100h", 5;
        or(S64, R8, 0x100) => "or r8,100h", 7;
        adc(S32, RDX, 0) => "adc edx,0", 3;
        sbb(S32, RDX, RDX) => "sbb edx,edx", 2;
        mov(S32, R10, 7) => "mov r10d,7", 6;
        mov(S64, RAX, -1) => "mov rax,-1", 7;
        mov(S16, mem, 7) => "mov word [rbx+8],7", 6;
        mov(S8, mem, 7) => "mov byte [rbx+8],7", 4;
        mov(S8, mem, RCX) => "mov byte [rbx+8],cl", 3;
        mov(S32, RAX, mem) => "mov eax,dword [rbx+8]", 3;
        mov_imm64(R9, 1 << 32) => "mov r9,100000000h", 10;
        movzx(S8, RAX, RDI) => "movzx eax,dil", 4;
        movzx(S16, RAX, mem) => "movzx eax,word [rbx+8]", 4;
        movsx(S32, S8, RSI, RAX) => "movsx esi,al", 3;
        movsx(S64, S16, RAX, mem) => "movsx rax,word [rbx+8]", 5;
        movsx(S64, S32, RAX, R8) => "movsxd rax,r8d", 3;
        lea(S32, RAX, mem.indexed(R12, 2)) => "lea eax,[rbx+r12*4+8]", 5;
        test(S64, RAX, R8) => "test rax,r8", 3;
        test(S8, RSI, 1) => "test sil,1", 4;
        imul(S32, RAX, mem) => "imul eax,dword [rbx+8]", 4;
        imul_imm(S32, RAX, RCX, 31) => "imul eax,ecx,1Fh", 3;
        imul_imm(S64, RAX, RCX, 0x100) => "imul rax,rcx,100h", 7;
        imul_wide(S64, RCX) => "imul rcx", 3;
        mul_wide(S64, RCX) => "mul rcx", 3;
        idiv(S32, R8) => "idiv r8d", 3;
        div(S32, RCX) => "div ecx", 2;
        neg(S64, RAX) => "neg rax", 3;
        not(S32, RAX) => "not eax", 2;
        inc(S32, mem) => "inc dword [rbx+8]", 3;
        dec(S64, RCX) => "dec rcx", 3;
        shl(S32, RAX, 33) => "shl eax,1", 3;
        shr(S64, RAX, 33) => "shr rax,21h", 4;
        sar(S32, RAX, RCX) => "sar eax,cl", 2;
        rol(S16, RAX, 8) => "rol ax,8", 4;
        ror(S64, RAX, RCX) => "ror rax,cl", 3;
        shiftx(ShiftOp::Shl, S64, R8, R9, R10) => "shlx r8,r9,r10", 5;
        shiftx(ShiftOp::Sar, S32, RAX, RCX, RDX) => "sarx eax,ecx,edx", 5;
        rorx(S32, RAX, R9, 5) => "rorx eax,r9d,5", 6;
        bzhi(S32, RAX, mem, RDX) => "bzhi eax,dword [rbx+8],edx", 6;
        popcnt(S64, R8, RAX) => "popcnt r8,rax", 5;
        lzcnt(S32, RCX, RAX) => "lzcnt ecx,eax", 4;
        tzcnt(S32, RCX, RAX) => "tzcnt ecx,eax", 4;
        bsr(S32, RCX, RAX) => "bsr ecx,eax", 3;
        bt(S32, RCX, RAX) => "bt ecx,eax", 3;
        bswap(S64, R9) => "bswap r9", 3;
        extend_sign_into_rdx(S64) => "cqo", 2;
        cmov(Cond::Less, S64, RAX, R8) => "cmovl rax,r8", 4;
        setcc(Cond::Above, RDI) => "seta dil", 4;
        push(R8) => "push r8", 2;
        push(mem) => "push qword [rbx+8]", 3;
        push(-1) => "push -1", 2;
        pop(RBP) => "pop rbp", 1;
        pop(mem) => "pop qword [rbx+8]", 3;
        xchg(S32, mem, RAX) => "xchg dword [rbx+8],eax", 3;
        lock_cmpxchg(S64, mem, R8) => "lock cmpxchg qword [rbx+8],r8", 6;
        lock_xadd(S32, mem, RAX) => "lock xadd dword [rbx+8],eax", 5;
        full_fence() => "lock add dword [rsp-40h],0", 6;
        prefetchw(mem) => "prefetchw byte [rbx+8]", 4;
        rep_movs(S8) => "rep movsb byte [rdi],byte [rsi]", 2;
        rep_stos(S64) => "rep stosq qword [rdi]", 3;
        call(mem) => "call qword [rbx+8]", 3;
        call(0x2000u32) => "call 2000h", 5;
        jmp(R8) => "jmp r8", 3;
        jmp(0x10u32) => "jmp 10h", 5;
        jcc(Cond::Greater, 0x2000u32) => "jg 2000h", 6;
    }
}

#[test]
fn float_instructions() {
    let mem = RBX.at(8);
    check! {
        fmov(Double, XMM1, XMM15) => "movaps xmm1,xmm15", 4;
        fmov(Double, XMM15, mem) => "movsd xmm15,qword [rbx+8]", 6;
        fmov(Single, mem, XMM1) => "movss dword [rbx+8],xmm1", 5;
        fmov(Double, RAX, XMM1) => "movq rax,xmm1", 5;
        fmov(Single, XMM1, R8) => "movd xmm1,r8d", 5;
        store_vector(mem, XMM1) => "movups xmmword [rbx+8],xmm1", 4;
        float_op(FloatOp::Div, Single, XMM0, XMM1) => "divss xmm0,xmm1", 4;
        float_op3(FloatOp::Sub, Double, XMM15, XMM14, mem.into()) => "vsubsd xmm15,xmm14,qword [rbx+8]", 5;
        float_op3(FloatOp::Xor, Double, XMM0, XMM1, XMM15.into()) => "vxorps xmm0,xmm1,xmm15", 5;
        fconst(Double, XMM0, 1) => "movsd xmm0,qword [1010h]", 9;
        ucomis(Double, XMM0, XMM1) => "ucomisd xmm0,xmm1", 4;
        int_to_float(Double, S64, XMM1, RAX) => "xorps xmm1,xmm1; cvtsi2sd xmm1,rax", 8;
        truncate_float(S32, Single, RAX, XMM1) => "cvttss2si eax,xmm1", 4;
        convert_float(Single, XMM1, XMM1) => "cvtsd2ss xmm1,xmm1", 4;
        round_double(Rounding::Up, XMM1, XMM1) => "roundsd xmm1,xmm1,2", 6;
    }
}

#[test]
fn every_addressing_form_reads_back() {
    let registers = || (0..16).map(Reg::new).map(Some).chain([None]);
    let decoded =
        |register: Register| (register != Register::None).then(|| Reg::new(register as u8 - Register::RAX as u8));
    for base in registers() {
        for index in registers().filter(|&index| index != Some(RSP)) {
            for displacement in [0, -128, 127, 128, -129] {
                let shift = if index.is_some() { (displacement & 3) as u8 } else { 0 };
                let mem = Mem { base, index, shift, label: None, displacement };
                let bytes = assemble(|masm| masm.mov(S32, R9, mem));
                let found = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
                assert_eq!((found.len(), found.op0_register()), (bytes.len(), Register::R9D));
                assert_eq!((decoded(found.memory_base()), decoded(found.memory_index())), (base, index));
                assert_eq!(
                    (found.memory_index_scale(), found.memory_displacement32() as i32),
                    (1 << shift, displacement)
                );
            }
        }
    }
}

#[test]
fn jumps_grow_only_when_they_must() {
    let jump_over = |gap: usize| {
        let bytes = assemble(|masm| {
            let (start, end) = (masm.here(), masm.label());
            masm.jcc(Cond::Equal, end);
            (0..gap).for_each(|_| masm.nop());
            masm.jmp(start);
            masm.bind(end);
        });
        listing(&bytes).replace("nop; ", "")
    };
    assert_eq!(jump_over(124), "je short 1080h; jmp short 1000h");
    // The backward jump grows, which puts the forward one out of reach.
    assert_eq!(jump_over(125), "je 1088h; jmp 1000h");
}
