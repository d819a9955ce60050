//! The receivers of a call as shares, and how two such mixes differ.

use rung_optimizer::host::TypeProfile;
use rung_optimizer::ir::ClassRef;

use super::Sample;

/// Mixes differ once this part of the calls has gone to other classes. Chance seldom moves a window of samples so far.
const DRIFT: f32 = 0.3;
/// A compile asks for less, so that it acts on what a review has found.
const DRIFT_FOR_A_COMPILE: f32 = 0.2;
/// The classes that a call can test for must have this part of the calls, or a new compile would be no better.
const MIN_COVERED_SHARE: f32 = 0.8;
const DOMINANT_SHARE: f32 = 0.9;

/// The most frequent classes, in order, with their shares.
#[derive(Clone, Debug, Default)]
pub struct Mix(pub Vec<(ClassRef, f32)>);

pub fn profile_of(samples: &[&Sample]) -> TypeProfile {
    let mut profile = TypeProfile { is_sampled: true, ..TypeProfile::default() };
    for sample in samples {
        match profile.classes.iter_mut().find(|row| row.0 == sample.class) {
            Some((_, count)) => *count += 1,
            None => profile.classes.push((sample.class, 1)),
        }
    }
    profile.classes.sort_by_key(|row| std::cmp::Reverse(row.1));
    let rows = profile.classes.len().min(rung_abi::profile::TABLE_ROWS);
    profile.others = profile.classes.drain(rows..).map(|row| row.1).sum();
    profile
}

impl Mix {
    pub fn of(samples: &[&Sample]) -> Self {
        Self(profile_of(samples).shares())
    }

    /// The part of the calls that go to classes beyond their shares in `other`.
    fn drift_from(&self, other: &Self) -> f32 {
        let share_in_other = |class| other.0.iter().find(|row| row.0 == class).map_or(0.0, |row| row.1);
        self.0.iter().map(|&(class, share)| (share - share_in_other(class)).max(0.0)).sum()
    }

    pub fn differs_from(&self, other: &Self) -> bool {
        self.drift_from(other) >= DRIFT
    }

    /// Whether a compile should go by this mix, and not by `other`.
    pub fn overrules(&self, other: &Self) -> bool {
        self.is_narrow() && self.drift_from(other) >= DRIFT_FOR_A_COMPILE
    }

    pub fn is_narrow(&self) -> bool {
        self.0.iter().map(|row| row.1).sum::<f32>() >= MIN_COVERED_SHARE
    }

    pub fn has_dominant_class(&self) -> bool {
        self.0.first().is_some_and(|row| row.1 >= DOMINANT_SHARE)
    }
}
