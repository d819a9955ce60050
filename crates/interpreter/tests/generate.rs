use rung_masm::{Cpu, Environment};

#[test]
fn every_way_in_lies_in_the_code_on_every_processor() {
    let newest = Cpu { avx2: true, bmi: true, lzcnt: true, ..Cpu::default() };
    for (cpu, profiling) in [(Cpu::default(), true), (newest, true), (newest, false)] {
        let (code, (stubs, _)) =
            rung_interpreter::generate(0x1000_0000, &Environment::new(cpu, Default::default()), profiling);
        assert_eq!(stubs.code.len(), code.len());
        assert!(stubs.call_returns.is_sorted() && stubs.call_returns.contains(&stubs.resume_after_call));
        let resumptions = [stubs.resume, stubs.resume_throwing, stubs.handler, stubs.null_fault];
        assert!(stubs.entries.as_flattened().iter().chain(&resumptions).all(|address| stubs.code.contains(address)));
    }
}
