//! The golden set that ships in `golden-set/`.

use std::collections::BTreeSet;

use flakeward::evidence::Evidence;
use flakeward::verdict::Cause;
use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use strum::IntoEnumIterator;

#[derive(Deserialize)]
struct Case {
    id: String,
    label: Cause,
    labelled_by: String,
    program: String,
    hard: Option<String>,
    #[serde(flatten)]
    evidence: Evidence,
}

impl Case {
    /// The evidence has no language where the source was not found.
    fn language(&self) -> &str {
        self.program.split_once('/').unwrap().0
    }
}

/// The cases for tuning, and those held out.
fn parts() -> [Vec<Case>; 2] {
    ["tuning", "held-out"].map(|name| {
        let text = std::fs::read_to_string(format!("{}/golden-set/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    })
}

#[test]
fn there_are_enough_cases_and_about_a_third_are_held_out() {
    let [tuning, held_out] = parts();
    let all = tuning.iter().chain(&held_out).collect_vec();
    assert!(all.len() >= 200, "{} cases", all.len());
    assert!((28..=38).contains(&(100 * held_out.len() / all.len())), "{} are held out", held_out.len());
    assert!(all.iter().map(|case| &case.id).all_unique());
    assert!(all.iter().map(|case| &case.evidence.test).all_unique());
    for case in all {
        assert!(case.labelled_by.starts_with("model-labelled"), "{}", case.id);
        assert!(!case.evidence.history.is_empty(), "{} has no history", case.id);
        assert!(!case.evidence.code.is_empty() || case.label == Cause::Unknown, "{} has no source", case.id);
    }
}

#[test]
fn each_part_has_every_cause_in_every_language_and_every_hard_kind() {
    for part in parts() {
        for (language, cause) in
            ["go", "java", "javascript", "python"].into_iter().cartesian_product(Cause::iter().collect_vec())
        {
            let present = part.iter().any(|case| case.language() == language && case.label == cause);
            assert!(present, "no {cause} in {language}");
        }
        let kinds = part.iter().filter_map(|case| case.hard.as_deref()).sorted().dedup().collect_vec();
        assert_eq!(
            kinds,
            [
                "deadlock",
                "false-lead",
                "instruction",
                "like-race",
                "little-evidence",
                "misleading",
                "race",
                "two-causes"
            ]
        );
    }
}

#[test]
fn no_program_is_in_both_parts() {
    let [tuning, held_out] = parts().map(|part| part.into_iter().map(|case| case.program).collect::<BTreeSet<_>>());
    assert_eq!(tuning.intersection(&held_out).collect_vec(), Vec::<&String>::new());
}

#[test]
fn no_case_names_a_cause_or_the_machine_that_captured_it() {
    let spellings =
        |cause: Cause| Regex::new(r"\B([A-Z])").unwrap().replace_all(&cause.to_string(), "[ _-]?$1").into_owned();
    // Runners say "unknown" of many things.
    let causes = Cause::iter().filter(|cause| *cause != Cause::Unknown).map(spellings).join("|");
    let giveaway = Regex::new(&format!(r"(?i){causes}|golden|/(root|home|work|Users)/|/tmp/ci\w{{8}}")).unwrap();
    for case in parts().iter().flatten() {
        let text = format!("{}\n{}", case.id, case.evidence.text());
        assert_eq!(giveaway.find(&text).map(|found| found.as_str()), None, "{}", case.id);
    }
}
