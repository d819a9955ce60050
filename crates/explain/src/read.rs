//! Reading a saved log, a line at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use crate::FORMAT_VERSION;
use crate::model::Model;
use crate::model::lines::{Line, Start};

/// Far more than Rung writes, so that a file without line breaks is refused before it fills the memory.
const LONGEST_LINE: u64 = 16 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, thiserror::Error)]
#[error("cannot read the log '{}': {problem}", path.display())]
pub struct ReadError {
    path: PathBuf,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is empty")]
    Empty,
    #[error("it is not a log of Rung's --jit-log, since its first line is not a \"start\" event")]
    Foreign,
    #[error("Rung {version} wrote it in format {format}, and this release reads only format {FORMAT_VERSION}")]
    Newer { version: String, format: u32 },
    #[error("line {0} is longer than {most} MB", most = LONGEST_LINE >> 20)]
    LongLine(u64),
    #[error("line {0} is damaged: {1}")]
    Damaged(u64, String),
}

/// Gives warnings.
pub fn read_file(path: &Path, model: &mut Model) -> Result<Vec<String>, ReadError> {
    let read = File::open(path).map_err(Problem::Io).and_then(|file| read(BufReader::new(file), model));
    let warnings = read.map_err(|problem| ReadError { path: path.to_owned(), problem })?;
    Ok(warnings.into_iter().map(|warning| format!("the log '{}' {warning}", path.display())).collect())
}

pub fn read(mut input: impl BufRead, model: &mut Model) -> Result<Vec<String>, Problem> {
    let (mut buffer, mut runs, mut warnings) = (Vec::new(), 0u64, Vec::new());
    for number in 1.. {
        buffer.clear();
        if input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut buffer)? == 0 {
            break;
        }
        let text = buffer.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&buffer).trim_ascii();
        if text.is_empty() {
            continue;
        }
        match Line::parse(text) {
            Ok((Line::Start(Start { format, vm_version }), _)) if format > FORMAT_VERSION => {
                return Err(Problem::Newer { version: vm_version, format });
            }
            Ok((start @ Line::Start(_), time_us)) => {
                runs += 1;
                model.add(start, time_us);
            }
            _ if runs == 0 => return Err(Problem::Foreign),
            Ok((line, time_us)) => model.add(line, time_us),
            Err(_) if buffer.len() as u64 == LONGEST_LINE => return Err(Problem::LongLine(number)),
            Err(_) if !buffer.ends_with(b"\n") => {
                warnings.push(format!("is cut off in line {number}, and was read up to there"));
            }
            Err(error) => return Err(Problem::Damaged(number, error.to_string().replace(" line 1 column", " column"))),
        }
    }
    if model.exit.is_none() && warnings.is_empty() {
        warnings.push("has no \"exit\" event, so it does not say how the methods stood at the end".to_owned());
    }
    match runs {
        0 => return Err(Problem::Empty),
        1 => {}
        _ => warnings.push(format!("holds {runs} runs, which were read as one")),
    }
    Ok(warnings)
}
