//! `--diff-log`: the decisions that changed between two runs.
//!
//! The program may have been edited in between, so lines and bytecode offsets identify nothing. Methods are paired by
//! name, and within a method the calls by their callee and the other decisions by their subject, in source order.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use crate::model::{Call, Decision, Instance, MethodId, Model, Target};
use crate::questions::{Answers, Colours, Questions, lack_of_room};
use crate::read::{ReadError, read_file};
use crate::remarks::{self, Remark};
use crate::run::Run;
use crate::styled::{BOLD, DIM, GREEN, PLAIN, RED, Text};
use crate::words::{counted, times, without_address};

pub fn diff_logs(old: &Path, new: &Path, colours: Colours) -> Result<Answers, ReadError> {
    let mut warnings = Text::new(colours.warnings);
    let mut read = |path| {
        let mut model = Questions::default().new_model();
        read_file(path, &mut model)?.iter().chain(&lack_of_room(&model)).for_each(|warning| warnings.warning(warning));
        Ok(model)
    };
    let text = diff(&read(old)?, &read(new)?, colours.answers);
    Ok(Answers { text, warnings: warnings.written, status: 0 })
}

pub fn diff(old: &Model, new: &Model, has_colour: bool) -> String {
    let mut diff = Diff { runs: [Run::new(old), Run::new(new)], changes: Vec::new() };
    if diff.runs.iter().any(|run| run.times.is_none()) {
        diff.runs.iter_mut().for_each(|run| run.times = None);
    }
    let mut pairs = BTreeMap::<_, [Option<MethodId>; 2]>::new();
    for (side, run) in diff.runs.iter().enumerate() {
        for id in run.model.ids() {
            let slot = &mut pairs.entry((lasting_name(run, id), &run.model[id].descriptor)).or_default()[side];
            // Classes that differ only by their numbers cannot be told apart; the one that got furthest is compared.
            *slot = slot.iter().copied().chain([id]).max_by_key(|&id| run.tier_reached(id));
        }
    }
    for pair in pairs.into_values() {
        if let [Some(old), Some(new)] = pair {
            diff.compare_methods([old, new]);
        }
    }
    diff.changes.sort_by_key(|change| std::cmp::Reverse(change.heat));

    let mut text = Text::new(has_colour);
    let summary = match diff.changes.len() as u64 {
        0 => "No decision changed.".to_owned(),
        changes => format!("{} changed, hottest first.", counted(changes, "decision")),
    };
    text.plain(0, &summary);
    for change in &diff.changes {
        text.heading(&[(BOLD, &change.place)]);
        for (side, (style, label)) in change.sides.iter().zip([(RED, "old  "), (GREEN, "new  ")]) {
            match side {
                Some((first, details)) => {
                    text.line(2, &[(style, label), (PLAIN, first)]);
                    details.iter().for_each(|detail| text.plain(7, detail));
                }
                None => text.line(2, &[(style, label), (DIM, "not in the code")]),
            }
        }
    }
    text.written
}

/// The name without the numbers that the JDK and the VM give to generated classes, which differ from run to run.
fn lasting_name(run: &Run<'_>, method: MethodId) -> String {
    let method = &run.model[method];
    format!("{}::{}", lasting_class(&method.class), method.name)
}

fn lasting_class(class: &str) -> &str {
    let name = without_address(class);
    if name.len() < class.len() { name.trim_end_matches(|c: char| c.is_ascii_digit()) } else { name }
}

struct Change {
    /// Samples if both runs have them, and then the runs that tiers 0 and 1 counted.
    heat: (u64, u64),
    place: String,
    /// A line and its details, for the old run and the new.
    sides: [Option<(String, Vec<String>)>; 2],
}

/// A call or a decision.
#[derive(Clone, Copy)]
enum Item<'m> {
    Call(&'m Call),
    Decision(&'m Decision),
}

fn items_of(instance: Instance<'_>) -> impl Iterator<Item = Item<'_>> {
    instance.body().calls.iter().map(Item::Call).chain(instance.body().decisions.iter().map(Item::Decision))
}

impl Item<'_> {
    /// What is decided on.
    fn subject(self, run: &Run<'_>) -> String {
        match self {
            Self::Call(call) => lasting_name(run, call.declared),
            Self::Decision(it) => format!("{} {}", it.pass, lasting_class(it.class.as_deref().unwrap_or_default())),
        }
    }

    /// What was decided, without the counts and the reasons for success, which differ between any two runs.
    fn outcome(self, run: &Run<'_>) -> Vec<String> {
        let call = match self {
            Self::Call(call) => call,
            Self::Decision(decision) => return vec![decision.why.reason.to_string()],
        };
        let verdict = |target: &Target| {
            let refusal = if target.body.is_some() { "" } else { &target.why.reason };
            format!("{} {refusal}", lasting_name(run, target.method))
        };
        let mut verdicts: Vec<_> = call.targets.iter().map(verdict).collect();
        verdicts.sort();
        verdicts.extend(call.dispatches.then(|| "dispatches".to_owned()));
        verdicts
    }

    /// Whether it is worth a line when the other run has nothing to compare it with.
    fn stands_alone(self) -> bool {
        match self {
            Self::Call(call) => call.dispatches || call.targets.iter().any(|target| target.body.is_none()),
            Self::Decision(decision) => decision.allocates() || (decision.is_on_vectors() && decision.is_applied),
        }
    }
}

struct Diff<'m> {
    runs: [Run<'m>; 2],
    changes: Vec<Change>,
}

impl<'m> Diff<'m> {
    fn compare_methods(&mut self, methods: [MethodId; 2]) {
        let sides = [0, 1].map(|side| (&self.runs[side], methods[side]));
        let heat = sides.map(|(run, id)| {
            let samples = run.times.as_ref().map_or(0, |times| times.of_method(id).own());
            (samples, run.instances(id).iter().map(|&instance| run.heat(instance).1).max().unwrap_or(0))
        });
        let (heat, place) = (heat[0].max(heat[1]), self.runs[1].name(methods[1]));
        let deopts = sides.map(|(run, id)| {
            let own = run.deopts(id).iter().filter(|site| site.stack[0].method == id);
            own.map(|site| site.causes.total).sum::<u64>().max(run.model[id].drops.total)
        });
        let codes = sides.map(|(run, id)| run.model[id].final_codes().max_by_key(|it| (it.is_entry(), it.serial)));
        let is_optimized = sides.map(|(run, id)| run.tier_reached(id) == 2);

        // That the program has come to use a part of the class library more, or less, is no decision.
        let is_idle = |&(run, id): &(&Run<'_>, MethodId)| {
            let is_cold = run.model[id].census.as_ref().is_some_and(|census| &*census.why.reason == "too_cold");
            is_cold && run.model[id].is_in_library() && run.tier_reached(id) < 2
        };
        if sides.iter().any(is_idle) {
            return;
        }

        if is_optimized[0] != is_optimized[1] && codes.iter().any(Option::is_some) {
            let sides = sides.map(|(run, id)| Some((run.standing(id), Vec::new())));
            self.changes.push(Change { heat, place, sides });
        } else if deopts[0] != deopts[1] {
            let describe = |side: usize| {
                let (run, id) = sides[side];
                let remarks = remarks::of_drops(run, id).into_iter().chain(remarks::of_deopts(run, id));
                let details = remarks.filter(|remark| remark.inside.is_none()).map(|remark| remark.text);
                match deopts[side] {
                    0 => Some(("never left its tier 2 code".to_owned(), Vec::new())),
                    count => Some((format!("left its tier 2 code {}", times(count)), details.collect())),
                }
            };
            self.changes.push(Change { heat, place, sides: [describe(0), describe(1)] });
        }
        if let [Some(old), Some(new)] = codes {
            let mut pending = vec![[Instance::root(old), Instance::root(new)]];
            while let Some(bodies) = pending.pop() {
                self.compare_bodies(bodies, &mut pending);
            }
        }
    }

    fn compare_bodies(&mut self, bodies: [Instance<'m>; 2], pending: &mut Vec<[Instance<'m>; 2]>) {
        let mut subjects = BTreeMap::<String, [Vec<Item<'m>>; 2]>::new();
        for (side, body) in bodies.into_iter().enumerate() {
            for item in items_of(body) {
                subjects.entry(item.subject(&self.runs[side])).or_default()[side].push(item);
            }
        }
        for pair in subjects.into_values().flat_map(|items| self.pair_up(items)).collect::<Vec<_>>() {
            let is_change = match pair {
                [Some(old), Some(new)] => old.outcome(&self.runs[0]) != new.outcome(&self.runs[1]),
                _ => pair.iter().flatten().any(|item| item.stands_alone()),
            };
            if is_change {
                self.note_change(bodies, pair);
            }
            let mut inlined = BTreeMap::<_, [Option<Instance<'m>>; 2]>::new();
            for (side, item) in pair.into_iter().enumerate() {
                let Some(Item::Call(call)) = item else { continue };
                for (target, index) in call.targets.iter().filter_map(|target| Some((target, target.body?))) {
                    let name = lasting_name(&self.runs[side], target.method);
                    inlined.entry(name).or_default()[side] = Some(Instance { index, ..bodies[side] });
                }
            }
            for callee in inlined.into_values() {
                match callee {
                    [Some(old), Some(new)] => pending.push([old, new]),
                    // Where the call itself is a change, what it brings with it is part of that.
                    _ if is_change => {}
                    _ => self.note_costs_within(callee),
                }
            }
        }
    }

    /// For a callee that only one run has.
    fn note_costs_within(&mut self, callee: [Option<Instance<'m>>; 2]) {
        let side = usize::from(callee[0].is_none());
        for part in callee[side].into_iter().flat_map(Instance::subtree) {
            for item in items_of(part).filter(|item| item.stands_alone()) {
                self.note_change([part; 2], [0, 1].map(|other| (other == side).then_some(item)));
            }
        }
    }

    /// Equally many are paired in order. Otherwise some were added or removed, and equal outcomes are paired first.
    fn pair_up(&self, [old, new]: [Vec<Item<'m>>; 2]) -> Vec<[Option<Item<'m>>; 2]> {
        if old.len() == new.len() {
            return old.into_iter().zip(new).map(|(old, new)| [Some(old), Some(new)]).collect();
        }
        let mut unpaired = HashMap::<_, Vec<usize>>::new();
        for (index, item) in new.iter().enumerate().rev() {
            unpaired.entry(item.outcome(&self.runs[1])).or_default().push(index);
        }
        let mut new: Vec<_> = new.into_iter().map(Some).collect();
        let equal = |old: Item<'m>| {
            let index = unpaired.get_mut(&old.outcome(&self.runs[0])).and_then(Vec::pop);
            [Some(old), index.and_then(|index| new[index].take())]
        };
        let mut pairs: Vec<_> = old.into_iter().map(equal).collect();
        let mut rest = new.into_iter().flatten();
        pairs.iter_mut().filter(|pair| pair[1].is_none()).for_each(|pair| pair[1] = rest.next());
        pairs.extend(rest.map(|new| [None, Some(new)]));
        pairs
    }

    fn note_change(&mut self, bodies: [Instance<'m>; 2], items: [Option<Item<'m>>; 2]) {
        let mut change = Change { heat: (0, 0), place: String::new(), sides: [None, None] };
        for (side, item) in items.into_iter().enumerate() {
            let (run, body) = (&self.runs[side], bodies[side]);
            let (Remark { bci, line, text, details, .. }, frequency) = match item {
                Some(Item::Call(call)) => (remarks::of_call(run, body, call), call.frequency),
                Some(Item::Decision(decision)) => (remarks::of_decision(run, body, decision), body.body().frequency),
                None => continue,
            };
            let site = run.times.as_ref().and_then(|it| it.sites.get(&(body.code.method(), body.body().method, bci)));
            let samples = site.map_or(0, |site| site.within + site.collecting + site.callees.values().sum::<u64>());
            let counted = run.counted_runs(Instance::root(body.code)) * f64::from(frequency);
            change.heat = change.heat.max((samples, counted as u64));
            change.place = run.located_in(body, bci, line);
            change.sides[side] = Some((text, details));
        }
        self.changes.push(change);
    }
}
