//! An incident's issue.

use itertools::Itertools;

use super::{Venue, addressed, lines, name};
use crate::calendar::day;
use crate::evidence::Evidence;
use crate::forge::marker::Concern;
use crate::forge::{Conventions, Pipeline, Repository};
use crate::judgement::Incident;
use crate::policy::Action;
use crate::quarantine::{DEFAULT_PATH, Entry};
use crate::render::escape::{code_block, line, markdown};
use crate::text::{clip, short_commit};

pub fn title(concern: Concern, incident: &Incident, base: &str) -> String {
    let kind = match concern {
        Concern::Bug => "Bug".into(),
        Concern::Broken => format!("Broken on {base}"),
        Concern::Question => "Failing test".into(),
        Concern::Flake => "Flaky test".into(),
    };
    let what = match incident.failures.iter().map(|failure| &failure.test).all_equal_value() {
        Ok(test) => format!("{} ({})", clip(test, 120), incident.title),
        Err(_) => incident.title.clone(),
    };
    // A title is not Markdown, but a tracker may link these in it all the same.
    clip(&line(&format!("{kind}: {what}")).replace('@', "@\u{200b}").replace('#', "#\u{200b}"), 240)
}

/// What the owners are told, or asked.
pub fn ask(concern: Concern, run: &Pipeline, incident: &Incident, owners: &[String], repo: &Repository) -> String {
    let info = &run.info;
    let sentence = match concern {
        Concern::Bug => {
            "this looks like a bug in the product, and it is not confined to one change. It blocks until it \
                         is fixed; if the verdict is wrong, answer `/flakeward label CAUSE`."
                .into()
        }
        Concern::Broken => {
            let since =
                incident.failures.iter().find_map(|failure| failure.broken_since.as_ref()).unwrap_or(&info.commit);
            format!("this has failed on {} since {}. Fix or revert that.", name(&info.base), commit(since, repo))
        }
        Concern::Question => {
            let asked = incident.failures.iter().find(|failure| failure.action == Action::Ask);
            format!(
                "what should happen to this failure? flakeward will not decide: {}. Fix it, or answer \
                 `/flakeward quarantine`, `/flakeward label CAUSE` or `/flakeward not-flaky`.",
                markdown(asked.map_or("", |failure| &failure.reason))
            )
        }
        Concern::Flake => {
            "this failure comes and goes. A quarantine keeps it from blocking others for a while, and then \
                           ends, so it needs a fix."
                .into()
        }
    };
    addressed(owners, &sentence)
}

pub fn commit(sha: &str, repository: &Repository) -> String {
    let digits = sha.replace(|c: char| !c.is_ascii_hexdigit(), "");
    format!("[{}]({})", short_commit(&digits), repository.site.commit_url(&digits))
}

pub fn body(ask: &str, run: &Pipeline, incident: &Incident, evidence: &Evidence, venue: Venue) -> String {
    let info = &run.info;
    let mut shown = incident.clone();
    shown.failures.iter_mut().for_each(|failure| failure.entry = None);
    // The card has the fix pattern only where the verdict suggests nothing of its own.
    let card = crate::render::incident(&shown);
    let pattern = incident.fix_pattern.as_deref().map(markdown).filter(|pattern| !card.contains(pattern));
    let help = if venue.is_forge { " `/flakeward help` lists the commands." } else { "" };
    let blocks = [
        Some(venue.noted(ask)),
        Some(card),
        pattern.map(|pattern| format!("**Usual fix:** {pattern}")),
        Some(format!("Last seen on {} in [run {}]({}) of {}.", day(info.at), run.id, run.url, name(&info.branch))),
        Some(format!("<details><summary>Evidence</summary>\n\n{}\n</details>", code_block(&evidence.text()))),
        Some(format!("<sub>flakeward rewrites this description.{help}</sub>")),
    ];
    blocks.iter().flatten().map(|block| block.trim_end()).join("\n\n")
}

pub fn recurred(ask: &str, run: &Pipeline) -> String {
    format!("This is back, in [run {}]({}).\n\n{ask}", run.id, run.url)
}

pub fn lines_to_paste(entries: &[Entry], why: &str) -> String {
    format!("{why}\n\nTo quarantine this by hand, add to `{DEFAULT_PATH}`:\n\n{}", lines(entries))
}

pub fn forbidden(Conventions { pull_noun, allow_pulls, .. }: &Conventions) -> String {
    format!("flakeward may not open its {pull_noun} here. To let it, {allow_pulls}, and allow pushes to `flakeward/*`.")
}
