//! The `StackMapTable` attribute (JVMS 4.7.4), frame by frame.

use smallvec::SmallVec;

use crate::{Code, ConstantPool, Reader};

/// A `verification_type_info`. A long or double is one entry that stands for two slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapType {
    Top,
    Int,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    /// Holds the index of a class entry.
    Object(u16),
    /// Holds the bci of a `new`.
    Uninitialized(u16),
}

pub type MapTypes = SmallVec<[MapType; 4]>;

/// How a frame's locals differ from those of the frame before.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LocalsChange {
    Same,
    /// Drops this many entries.
    Chop(u8),
    Append(MapTypes),
    Replace(MapTypes),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MapFrame {
    pub bci: u32,
    pub locals: LocalsChange,
    pub stack: MapTypes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StackMapError {
    #[error("StackMapTable is cut short")]
    Truncated,
    #[error("StackMapTable has bytes after its last frame")]
    ExtraBytes,
    #[error("StackMapTable has the reserved frame type {0}")]
    ReservedFrameType(u8),
    #[error("StackMapTable has the unknown verification type {0}")]
    UnknownType(u8),
}

/// The frames of `code`, by ascending bci; none if it has no table.
pub fn frames(code: &Code<'_>, pool: &ConstantPool<'_>) -> Result<Vec<MapFrame>, StackMapError> {
    let Some(body) = code.attributes.find(pool, b"StackMapTable") else { return Ok(Vec::new()) };
    let reader = &mut Reader::new(body);
    let count = u16_from(reader)?;
    let mut frames: Vec<MapFrame> = Vec::with_capacity(body.len().min(count.into()));
    for _ in 0..count {
        let frame_type = reader.u8().ok_or(StackMapError::Truncated)?;
        let delta = match frame_type {
            0..=127 => u16::from(frame_type % 64),
            128..=246 => return Err(StackMapError::ReservedFrameType(frame_type)),
            247.. => u16_from(reader)?,
        };
        let (locals, stack) = match frame_type {
            64..=247 => (LocalsChange::Same, types(1, reader)?),
            0..=63 | 251 => (LocalsChange::Same, MapTypes::new()),
            248..=250 => (LocalsChange::Chop(251 - frame_type), MapTypes::new()),
            252..=254 => (LocalsChange::Append(types(u16::from(frame_type - 251), reader)?), MapTypes::new()),
            255 => (LocalsChange::Replace(types(u16_from(reader)?, reader)?), types(u16_from(reader)?, reader)?),
        };
        let bci = frames.last().map_or(0, |previous| previous.bci + 1) + u32::from(delta);
        frames.push(MapFrame { bci, locals, stack });
    }
    if reader.rest().is_empty() { Ok(frames) } else { Err(StackMapError::ExtraBytes) }
}

fn u16_from(reader: &mut Reader<'_>) -> Result<u16, StackMapError> {
    reader.u16().ok_or(StackMapError::Truncated)
}

fn types(count: u16, reader: &mut Reader<'_>) -> Result<MapTypes, StackMapError> {
    let next = |_| {
        Ok(match reader.u8().ok_or(StackMapError::Truncated)? {
            0 => MapType::Top,
            1 => MapType::Int,
            2 => MapType::Float,
            3 => MapType::Double,
            4 => MapType::Long,
            5 => MapType::Null,
            6 => MapType::UninitializedThis,
            7 => MapType::Object(u16_from(reader)?),
            8 => MapType::Uninitialized(u16_from(reader)?),
            other => return Err(StackMapError::UnknownType(other)),
        })
    };
    (0..count).map(next).collect()
}
