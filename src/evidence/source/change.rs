//! What the change that is being judged did to a function.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use itertools::Itertools;

use crate::exec::git::working_copy;

#[derive(Default)]
pub struct Change {
    /// The commit and its base branch, where git is asked. Otherwise `patches` is all there is.
    pub tested: OnceLock<(String, String)>,
    start: OnceLock<Option<String>>,
    /// By path, in unified format.
    patches: Mutex<BTreeMap<String, String>>,
}

impl Change {
    pub fn of_patches(patches: BTreeMap<String, String>) -> Self {
        Self { patches: Mutex::new(patches), ..Self::default() }
    }

    /// The part of the file's patch that lies in these lines. Empty when nothing in them changed.
    pub(super) fn within(&self, root: &Path, path: &str, lines: &Range<usize>) -> String {
        let from_git = || {
            let (commit, base) = self.tested.get()?;
            working_copy::patch(
                root,
                self.start.get_or_init(|| working_copy::start_of_change(root, commit, base)).as_ref()?,
                path,
            )
        };
        let mut patches = self.patches.lock().unwrap_or_else(PoisonError::into_inner);
        cut(patches.entry(path.into()).or_insert_with(|| from_git().unwrap_or_default()), lines)
    }
}

fn cut(patch: &str, lines: &Range<usize>) -> String {
    let (mut next, mut kept) = (None::<usize>, Vec::new());
    let (mut removed, mut is_inside) = (Vec::new(), false);
    for line in patch.lines() {
        if let Some(header) = line.strip_prefix("@@ ") {
            kept.extend(removed.drain(..).filter(|_| is_inside));
            next = header.split_once('+').and_then(|(_, rest)| rest.split([',', ' ']).next()?.parse().ok());
            is_inside = false;
        } else if line.starts_with('-') && next.is_some() {
            removed.push(line);
        } else if let Some(number) = next.as_mut().filter(|_| !line.starts_with('\\')) {
            // Removed lines belong to what replaces them, or else to the line above.
            let was_inside = std::mem::replace(&mut is_inside, lines.contains(number));
            kept.extend(removed.drain(..).filter(|_| if line.starts_with('+') { is_inside } else { was_inside }));
            kept.extend(is_inside.then_some(line));
            *number += 1;
        }
    }
    kept.extend(removed.into_iter().filter(|_| is_inside));
    let is_changed = kept.iter().any(|line| line.starts_with(['+', '-']));
    kept.into_iter().filter(|_| is_changed).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_functions_own_lines_are_kept() {
        let patch = "--- a/x\n+++ b/x\n@@ -1,8 +1,7 @@\n def a():\n-  old\n+  new\n def b():\n   same\n def c():\n   kept\n-  dropped\n-def d(): 1\n+def d(): 2";
        assert_eq!(cut(patch, &(1..3)), " def a():\n-  old\n+  new");
        assert_eq!(cut(patch, &(3..5)), "");
        assert_eq!(cut("@@ -4,3 +4,2 @@ x\n def c():\n   kept\n-  dropped", &(4..6)), " def c():\n   kept\n-  dropped");
    }
}
