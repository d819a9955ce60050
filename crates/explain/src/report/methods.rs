//! What the page says about each method.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::texts::{TextId, Texts};
use super::{Budget, NOT_JAVA};
use crate::findings::Finding;
use crate::model::{Instance, MethodId};
use crate::remarks::{self, Remark, Tone};
use crate::run::{Run, line_or_bci};
use crate::words::percent;

const METHOD_BYTES: usize = 2 << 20;
/// For further methods, which have no trees and no remarks from inside their callees.
const BRIEF_METHOD_BYTES: usize = 2 << 20;
const CODE_BYTES: usize = 1 << 20;
/// The remarks from inside what one line has inlined. The inlining tree leads to the rest.
const MOST_INNER_REMARKS: usize = 4;
const MOST_CALLS: usize = 150;

#[derive(Serialize)]
pub struct Method {
    #[serde(skip)]
    pub id: MethodId,
    name: String,
    pub line: Option<u16>,
    standing: TextId,
    /// The tier that it reached, unless it is native.
    kind: u8,
    own: f32,
    total: f32,
    /// Which of its compiles the remarks and the tree are about.
    shown: Option<String>,
    /// The method whose machine code has that compile, if it is another.
    host: Option<Link>,
    /// The share of the time on each line, or on each instruction if it has no lines.
    pub lines: Vec<(u16, f32)>,
    pub remarks: Vec<ShownRemark>,
    tree: Option<Vec<TreeRow>>,
    code: Vec<(f32, String)>,
    pub file: Option<usize>,
    pub no_source: Option<String>,
}

#[derive(Serialize)]
pub struct ShownRemark {
    pub line: Option<u16>,
    bci: u16,
    tone: Tone,
    text: TextId,
    details: Vec<TextId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<TextId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inside: Option<Link>,
}

/// Its text, the method's place in the list and a line. The script makes no link to a place past the list's end.
#[derive(Serialize)]
struct Link(TextId, Option<usize>, Option<u16>);

/// Depth, line, callee, tone and verdict.
#[derive(Serialize)]
struct TreeRow(usize, TextId, Link, Tone, TextId);

/// The methods that have room in the page, hottest first.
pub struct Listed {
    pub methods: Vec<Method>,
    pub texts: Texts,
    pub left_out: u64,
    positions: HashMap<MethodId, usize>,
}

impl Listed {
    pub fn choose(run: &Run<'_>, findings: &[Finding]) -> Self {
        let ranked = rank(run, findings);
        let positions = ranked.iter().enumerate().map(|(position, &id)| (id, position)).collect();
        let mut listed = Self { methods: Vec::new(), texts: Texts::default(), left_out: 0, positions };
        let mut lines = HashMap::<_, Vec<_>>::new();
        if let Some(times) = &run.times {
            for (place, &count) in &times.lines {
                lines
                    .entry(place.method)
                    .or_default()
                    .push((place.line.unwrap_or(place.bci), times.share(count) as f32));
            }
        }
        let (mut budget, mut is_brief, mut code_budget) = (Budget(METHOD_BYTES), false, Budget(CODE_BYTES));
        for &id in &ranked {
            let mut method = listed.describe(run, id, lines.remove(&id).unwrap_or_default(), is_brief);
            if !budget.fits(&(&method, listed.texts.take_new())) {
                if is_brief {
                    break;
                }
                (budget, is_brief) = (Budget(BRIEF_METHOD_BYTES), true);
            }
            method.code = Some(listing(run, id)).filter(|code| code_budget.fits(code)).unwrap_or_default();
            listed.methods.push(method);
        }
        listed.left_out = (ranked.len() - listed.methods.len()) as u64;
        listed
    }

    pub fn index_of(&self, method: MethodId) -> Option<usize> {
        self.positions.get(&method).copied()
    }

    fn describe(&mut self, run: &Run<'_>, id: MethodId, mut lines: Vec<(u16, f32)>, is_brief: bool) -> Method {
        let instance = run.hottest_instance(id);
        let mut remarks = instance.map(|instance| remarks::of_instance(run, instance)).unwrap_or_default();
        remarks.extend(remarks::of_drops(run, id).into_iter().chain(remarks::of_deopts(run, id)));
        let host = instance.filter(|instance| instance.is_inlined()).map(|instance| instance.code.method());
        let mut inner = HashMap::<_, usize>::new();
        remarks.retain(|remark| {
            let count = inner.entry(remark.line.ok_or(remark.bci)).or_default();
            *count += usize::from(remark.inside.is_some());
            remark.inside.is_none() || (!is_brief && *count <= MOST_INNER_REMARKS)
        });
        let shares = run.times.as_ref().map(|times| {
            let time = times.of_method(id);
            [time.own(), time.total].map(|count| times.share(count) as f32)
        });
        let [own, total] = shares.unwrap_or_default();
        let is_native =
            run.model[id].census.as_ref().is_some_and(|census| matches!(&*census.why.reason, "native" | "intrinsic"));
        lines.sort_by_key(|&(line, _)| line);
        Method {
            id,
            name: run.name(id),
            line: run.model[id].line.or(remarks.iter().find_map(|remark| remark.line)),
            standing: self.texts.id(run.standing(id)),
            kind: if is_native { NOT_JAVA } else { run.tier_reached(id) },
            own,
            total,
            shown: instance.map(|instance| match instance.is_inlined() {
                true => format!("its code as inlined into {}", run.short_name(instance.code.method())),
                false => run.describe(instance.code),
            }),
            host: host.map(|host| self.link(run.short_name(host), host, None)),
            lines,
            remarks: remarks.into_iter().map(|remark| self.show(run, remark)).collect(),
            tree: instance.filter(|_| !is_brief).map(|instance| self.tree(run, instance)),
            code: Vec::new(),
            file: None,
            no_source: None,
        }
    }

    fn show(&mut self, run: &Run<'_>, remark: Remark) -> ShownRemark {
        let Remark { line, bci, inside, tone, text, details, advice } = remark;
        let inside = inside.map(|place| self.link(run.located(place), place.method, place.line));
        let details = details.into_iter().map(|detail| self.texts.id(detail)).collect();
        let advice = advice.map(|advice| self.texts.id(advice));
        ShownRemark { line, bci, tone, text: self.texts.id(text), details, advice, inside }
    }

    fn link(&mut self, text: String, method: MethodId, line: Option<u16>) -> Link {
        Link(self.texts.id(text), self.index_of(method), line)
    }

    /// Depth first. A tree with too many calls loses its deepest levels.
    fn tree(&mut self, run: &Run<'_>, root: Instance<'_>) -> Vec<TreeRow> {
        let depth_of = |instance: Instance<'_>| instance.body().depth - root.body().depth;
        let mut depths: Vec<_> =
            root.subtree().flat_map(|it| it.body().calls.iter().map(move |_| depth_of(it))).collect();
        depths.sort_unstable();
        let levels = depths.get(MOST_CALLS).map_or(usize::MAX, |&depth| depth.max(1));

        let targets_of = |instance: Instance<'_>| {
            let calls = root.code.bodies[instance.index].calls.iter();
            let index = instance.index;
            calls.flat_map(move |call| call.targets.iter().map(move |target| (index, call, target))).rev()
        };
        let (mut rows, mut pending): (_, Vec<_>) = (Vec::new(), targets_of(root).collect());
        while let Some((index, call, target)) = pending.pop() {
            let depth = depth_of(Instance { index, ..root });
            let share = target.share.map(|share| format!("  {}", percent(share.into()).trim_start()));
            let inlined = target.body.map(|index| Instance { index, ..root });
            let is_cut = depth + 1 == levels && inlined.is_some_and(|inlined| !inlined.body().calls.is_empty());
            let label = self.texts.id(line_or_bci(call.line, call.bci) + &share.unwrap_or_default());
            let verdict = self.texts.id(remarks::verdict(target) + if is_cut { ", with calls of its own" } else { "" });
            let callee = self.link(run.short_name(target.method), target.method, None);
            rows.push(TreeRow(depth, label, callee, remarks::tone_of_target(call, target), verdict));
            pending.extend(inlined.filter(|_| !is_cut).into_iter().flat_map(targets_of));
        }
        rows
    }
}

/// The methods that were sampled, compiled or inlined.
fn rank(run: &Run<'_>, findings: &[Finding]) -> Vec<MethodId> {
    let found: HashSet<_> = findings.iter().map(|finding| finding.place.method).collect();
    let weight = |id: MethodId| {
        let time = run.times.as_ref().map(|times| times.of_method(id)).unwrap_or_default();
        let counted = run.instances(id).iter().map(|&instance| run.counted_runs(instance)).fold(0.0, f64::max);
        let is_wanted = found.contains(&id) || time.total > 0 || run.tier_reached(id) > 0;
        // The JDK's methods would crowd out the program's own where no samples tell them apart.
        let is_own = !run.model[id].is_in_library();
        let own = time.own().max((found.contains(&id) || run.model.listings.contains_key(&id)).into());
        is_wanted.then_some((own, found.contains(&id), time.total, is_own, counted as u64))
    };
    let mut ranked: Vec<_> = run.model.ids().filter_map(|id| Some((std::cmp::Reverse(weight(id)?), id))).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, id)| id).collect()
}

fn listing(run: &Run<'_>, method: MethodId) -> Vec<(f32, String)> {
    let share = |count: u32| run.times.as_ref().map_or(0.0, |times| times.share(count.into()) as f32);
    let rows = run.model.listings.get(&method).into_iter().flatten();
    rows.map(|row| (share(row.samples), row.text.clone())).collect()
}
