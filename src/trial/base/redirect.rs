//! Points paths into the user's checkout at the base instead.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex::{Captures, Regex};

use crate::trial::leftovers::is_python_environment;

pub struct Redirect<'a> {
    /// The checkout, by its real path and by the one that the shell reached it by, and the rest of the path.
    pattern: Option<Regex>,
    from: &'a Path,
    to: &'a Path,
}

impl<'a> Redirect<'a> {
    pub fn new(from: &'a Path, to: &'a Path) -> Self {
        let shell = std::env::var_os("PWD").map(PathBuf::from).unwrap_or_default();
        let linked = shell.ancestors().find(|folder| dunce::canonicalize(folder).is_ok_and(|real| real == from));
        let spellings = [from].into_iter().chain(linked).map(spelling).join("|");
        let pattern = Regex::new(&format!(r#"(^|[\s:;,="'])(?:{spellings})([^\s:;,"']*)"#));
        Self { pattern: pattern.ok(), from, to }
    }

    pub fn apply(&self, text: OsString) -> OsString {
        let Some((pattern, plain)) = self.pattern.as_ref().zip(text.to_str()) else { return text };
        let moved = |found: &Captures| match found[2].starts_with(|c| !matches!(c, '/' | '\\'))
            || self.is_shared(found[2].trim_start_matches(['/', '\\']))
        {
            true => found[0].to_owned(),
            false => [&found[1], &self.to.to_string_lossy(), &found[2]].concat(),
        };

        // Such as `.venv/bin/pytest`, which the base lacks.
        let is_program = plain.contains(['/', '\\']) && Path::new(plain).is_relative() && Path::new(plain).is_file();
        match std::path::absolute(plain).ok().filter(|_| is_program) {
            Some(path)
                if path.strip_prefix(self.from).is_ok_and(|inside| self.is_shared(&inside.to_string_lossy())) =>
            {
                path.into()
            }
            _ => pattern.replace_all(plain, moved).into_owned().into(),
        }
    }

    /// A Python environment cannot be moved, so the base shares it unless its set-up made another.
    fn is_shared(&self, inside: &str) -> bool {
        Path::new(inside)
            .ancestors()
            .any(|folder| is_python_environment(&self.from.join(folder)) && !self.to.join(folder).exists())
    }
}

/// Windows takes either slash and any letter case, and a path that was missed would run the change's code.
fn spelling(root: &Path) -> String {
    let exact = regex::escape(&root.to_string_lossy());
    if cfg!(windows) { format!("(?i:{})", exact.replace(r"\\", r"[\\/]")) } else { exact }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn paths_into_the_checkout_move_and_its_python_environment_stays() {
        let checkout = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(checkout.path().join(".venv/conda-meta")).unwrap();
        let root = checkout.path().to_str().unwrap();
        let moved =
            |text: &str| Redirect::new(checkout.path(), Path::new("/base")).apply(text.replace('@', root).into());
        assert_eq!(
            moved("@/src:@:@/lib:/opt@/x:@-other"),
            *format!("/base/src:/base:/base/lib:/opt{root}/x:{root}-other")
        );
        assert_eq!(moved("--config=@/a.ini"), "--config=/base/a.ini");
        assert_eq!(moved("@/.venv/bin:@/bin"), *format!("{root}/.venv/bin:/base/bin"));
    }
}
