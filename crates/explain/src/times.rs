//! The samples, summed by method, line, tier and call site.

use std::collections::{HashMap, HashSet};

use crate::model::lines::Activity;
use crate::model::{Frame, MethodId, Model, Place};

#[derive(Clone, Copy, Default)]
pub struct MethodTime {
    /// With the method innermost, in tiers 0, 1 and 2, inlined into another, and native.
    pub own_by_tier: [u64; 5],
    /// With the method anywhere on the stack.
    pub total: u64,
    /// In tier 0 or 1, with the method handles that it calls there, or in the VM on behalf of its tier 2 code.
    pub unoptimized: u64,
}

impl MethodTime {
    pub fn own(&self) -> u64 {
        self.own_by_tier.iter().sum()
    }
}

/// For one instruction in the tier 2 code of one method.
#[derive(Default)]
pub struct SiteTime {
    pub own: u64,
    /// In the collections that it set off.
    pub collecting: u64,
    /// In it, and in what it has inlined.
    pub within: u64,
    /// In the code of each method that it calls.
    pub callees: HashMap<MethodId, u64>,
    /// For a site in the class library: the nearest lines of the program on those stacks.
    pub users: HashMap<Place, u64>,
}

#[derive(Default)]
pub struct Times {
    pub total: u64,
    pub by_activity: HashMap<Activity, u64>,
    /// Of Java code.
    pub by_tier: [u64; 3],
    pub methods: HashMap<MethodId, MethodTime>,
    /// With the line innermost. Without line numbers, each instruction is a line.
    pub lines: HashMap<Place, u64>,
    /// By the compiled method, the method that has the instruction, and its bci.
    pub sites: HashMap<(MethodId, MethodId, u16), SiteTime>,
    /// By the compiled method, and the method whose body is in it.
    pub bodies: HashMap<(MethodId, MethodId), u64>,
}

/// The frames that share one machine frame, the compiled method last.
fn machine_frames(frames: &[Frame]) -> impl Iterator<Item = &[Frame]> {
    frames.split_inclusive(|frame| !frame.is_inlined)
}

impl Times {
    /// `None` if there are no samples.
    pub fn of(model: &Model) -> Option<Self> {
        let mut times = Self::default();
        for (stack, &count) in &model.samples.stacks {
            let frames: Vec<_> = stack.frames.iter().map(|&index| model.samples.frames[index as usize]).collect();
            times.total += count;
            *times.by_activity.entry(stack.activity).or_default() += count;
            if stack.activity == Activity::Collector {
                times.add_collection(&frames, count);
            } else {
                times.add_to_tables(&frames, stack.activity, count);
                times.add_to_causes(model, &frames, stack.activity, count);
            }
            times.add_users(model, &frames, count);
        }
        (times.total > 0).then_some(times)
    }

    pub fn share(&self, count: u64) -> f64 {
        count as f64 / self.total as f64
    }

    pub fn of_activity(&self, activity: Activity) -> u64 {
        self.by_activity.get(&activity).copied().unwrap_or(0)
    }

    pub fn of_method(&self, method: MethodId) -> MethodTime {
        self.methods.get(&method).copied().unwrap_or_default()
    }

    /// Most first.
    pub fn hottest_methods(&self) -> Vec<(MethodId, MethodTime)> {
        let mut methods: Vec<_> = self.methods.iter().map(|(&id, &time)| (id, time)).collect();
        methods.sort_by_key(|(id, time)| (std::cmp::Reverse((time.own(), time.total)), *id));
        methods
    }

    /// That of the frame at `depth` of a machine frame.
    fn site(&mut self, frames: &[Frame], depth: usize) -> Option<&mut SiteTime> {
        let (frame, compiled) = (frames.get(depth).filter(|frame| frame.tier == Some(2))?, frames.last()?);
        Some(self.sites.entry((compiled.method, frame.method, frame.bci?)).or_default())
    }

    /// For the site that the sample is in, and for the one that called its code.
    fn add_users(&mut self, model: &Model, frames: &[Frame], count: u64) {
        let mut depth = 0;
        for machine_frame in machine_frames(frames).take(2) {
            let user = frames[depth..].iter().enumerate().find(|(_, frame)| !model[frame.method].is_in_library());
            if let Some(place) = user.filter(|&(distance, _)| distance > 0).and_then(|(_, frame)| frame.place())
                && let Some(site) = self.site(machine_frame, 0)
            {
                *site.users.entry(place).or_default() += count;
            }
            depth += machine_frame.len();
        }
    }

    fn add_collection(&mut self, frames: &[Frame], count: u64) {
        if let Some(site) = machine_frames(frames).next().and_then(|top| self.site(top, 0)) {
            site.collecting += count;
        }
    }

    fn add_to_tables(&mut self, frames: &[Frame], activity: Activity, count: u64) {
        let Some(&innermost) = frames.first() else { return };
        let tier = innermost.tier.map(|tier| usize::from(tier.min(2)));
        if activity == Activity::Java {
            self.by_tier[tier.unwrap_or(2)] += count;
        }
        let column = if innermost.is_inlined && tier == Some(2) { 3 } else { tier.unwrap_or(4) };
        self.methods.entry(innermost.method).or_default().own_by_tier[column] += count;
        if let Some(place) = innermost.place() {
            *self.lines.entry(Place { bci: place.line.map_or(place.bci, |_| 0), ..place }).or_default() += count;
        }
        for method in frames.iter().map(|frame| frame.method).collect::<HashSet<_>>() {
            self.methods.entry(method).or_default().total += count;
        }
    }

    fn add_to_causes(&mut self, model: &Model, frames: &[Frame], activity: Activity, count: u64) {
        // Only tier 2 sees through a method handle, so time in its adapters is the price of a caller's lower tier.
        let owner = frames.iter().find(|frame| !model[frame.method].is_adapter());
        if let Some(owner) = owner.filter(|owner| matches!(owner.tier, Some(0 | 1))) {
            self.methods.entry(owner.method).or_default().unoptimized += count;
            if model[frames[0].method].is_adapter() {
                return;
            }
        }
        let mut machine_frames = machine_frames(frames);
        let Some(top @ [.., compiled]) = machine_frames.next() else { return };
        if activity == Activity::Runtime && compiled.tier == Some(2) {
            self.methods.entry(compiled.method).or_default().unoptimized += count;
        }
        for (depth, frame) in top.iter().enumerate() {
            if let Some(site) = self.site(top, depth) {
                site.within += count;
                site.own += if depth == 0 { count } else { 0 };
                *self.bodies.entry((compiled.method, frame.method)).or_default() += count;
            }
        }
        if let Some(site) = machine_frames.next().and_then(|caller| self.site(caller, 0)) {
            *site.callees.entry(compiled.method).or_default() += count;
        }
    }
}
