use std::num::NonZeroU32;

use rung_abi::Low;

use super::*;

const HELPER: u32 = 1;
const SHARED: u32 = 2;
const CALLERS: [u32; 2] = [3, 4];

fn id<T>(number: u32) -> Low<T> {
    // SAFETY: reviews and contexts only compare these.
    unsafe { Low::from_address(number) }.unwrap()
}

fn call(method: u32) -> Instruction {
    Instruction { method: id(method), bci: 0 }
}

fn frame(method: u32) -> SampledFrame {
    SampledFrame { at: call(method), code: NonZeroU32::new(method), is_inlined: false }
}

fn even_mix() -> Mix {
    Mix(vec![(id(1), 0.5), (id(2), 0.5)])
}

/// Newest first. `of_burst` gives the class in the helper, and the caller that reaches it through the shared method.
fn bursts(count: u32, length: usize, of_burst: impl Fn(u32) -> (u32, u32)) -> Vec<Arc<Sample>> {
    let burst = |age| {
        let (class, caller) = of_burst(age);
        let stack = [HELPER, SHARED, caller].map(frame).into();
        std::iter::repeat_n(Arc::new(Sample { class: id(class), stack, tick: (count - age).into(), rank: 0 }), length)
    };
    (0..count).flat_map(burst).collect()
}

fn each_caller_has_its_class() -> Vec<Arc<Sample>> {
    bursts(32, 4, |age| (1 + age % 2, CALLERS[age as usize % 2]))
}

fn culprits(samples: &[Arc<Sample>], by_caller: bool) -> Vec<SampledFrame> {
    let findings = review::findings(samples.iter().map(|it| &**it), |_| Some(even_mix()), by_caller);
    findings.into_iter().map(|finding| finding.culprit).collect()
}

#[test]
fn a_change_counts_once_two_windows_show_it() {
    let changed_for = |newest| bursts(32, 4, move |age| (if age < newest { 1 } else { 1 + age % 2 }, CALLERS[0]));
    assert_eq!(culprits(&changed_for(0), true), []);
    assert_eq!(culprits(&changed_for(8), true), []);
    assert_eq!(culprits(&changed_for(16), true), [frame(HELPER)]);
}

#[test]
fn a_few_long_bursts_prove_nothing() {
    assert_eq!(culprits(&bursts(7, 100, |_| (1, CALLERS[0])), true), []);
}

#[test]
fn phases_that_take_turns_are_no_change() {
    assert_eq!(culprits(&bursts(32, 4, |age| (1 + age / 8 % 2, CALLERS[0])), true), []);
}

#[test]
fn the_callers_that_explain_a_mix_are_found_beyond_those_that_do_not() {
    assert_eq!(culprits(&each_caller_has_its_class(), true), CALLERS.map(frame));
    assert_eq!(culprits(&each_caller_has_its_class(), false), []);
}

#[test]
fn a_compile_sees_the_receivers_of_its_own_root_or_anchor() {
    let only_class = |root, anchor: Option<u32>, path: &[u32]| {
        let path: Vec<_> = path.iter().copied().map(call).collect();
        let contexts = Contexts::new(each_caller_has_its_class(), id(root), anchor.map(call));
        contexts.receivers(&path, even_mix).map(|profile| profile.only_class().unwrap())
    };
    assert_eq!(only_class(CALLERS[1], None, &[HELPER, SHARED, CALLERS[1]]), Some(id(2)));
    assert_eq!(only_class(HELPER, Some(CALLERS[0]), &[HELPER]), Some(id(1)));
    assert_eq!(only_class(SHARED, None, &[HELPER, SHARED]), None);
}

#[test]
fn a_compile_leaves_out_the_last_samples_from_before_a_change() {
    let samples = bursts(32, 4, |age| (if age < 14 { 1 } else { 2 }, CALLERS[0]));
    let profile = Contexts::new(samples, id(HELPER), None).receivers(&[call(HELPER)], even_mix).unwrap();
    assert_eq!(profile.only_class(), Some(id(1)));
}

#[test]
fn only_a_caller_with_its_own_receivers_has_a_lead() {
    let leads = |root, path: &[Instruction]| {
        Contexts::new(each_caller_has_its_class(), id(root), None).leads(path, |_| even_mix())
    };
    let [lead] = leads(CALLERS[0], &[call(SHARED), call(CALLERS[0])])[..] else { panic!() };
    assert_eq!((lead.callee, lead.anchor, lead.is_only_callee), (id(HELPER), Some(call(CALLERS[0])), true));
    assert_eq!(leads(SHARED, &[call(SHARED)]), []);
}

#[test]
fn each_revision_doubles_the_wait_for_the_next() {
    let state = PolicyState::default();
    let revised = (0..300).filter(|&tick| {
        Stage::Profiling.enter(&state);
        claim_for_revision(&state, tick)
    });
    assert_eq!(revised.collect::<Vec<_>>(), [0, 8, 24, 56, 120, 248]);
}
