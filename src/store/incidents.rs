//! Which incident each fingerprint belongs to, and when each incident was seen.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::columns::time;
use super::sql::{insert, query};
use super::{RunKey, Session};
use crate::fingerprint::Fingerprint;
use crate::incident::{IncidentId, Seen, Sighting};
use crate::report::Failure;

#[derive(Debug, Clone, PartialEq)]
pub struct StoredSignature {
    pub fingerprint: Fingerprint,
    pub incident: IncidentId,
    pub text: Failure,
}

const SIGNATURE: &str = "fingerprint, incident, kind, message, trace, statement";

pub(super) type SignatureRow = (String, String, String, String, String, String);

pub(super) fn signature_of((fingerprint, incident, kind, message, trace, statement): SignatureRow) -> StoredSignature {
    StoredSignature {
        fingerprint: fingerprint.into(),
        incident: incident.into(),
        text: Failure { kind, message, trace, statement, ..Failure::default() },
    }
}

/// Runs of forks, and others whose branch is in doubt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Forks {
    Counted,
    LeftOut,
}

impl Session {
    pub async fn incidents_of(&mut self, fingerprints: &[&Fingerprint]) -> Result<BTreeMap<Fingerprint, IncidentId>> {
        let keys = fingerprints.iter().map(|fingerprint| fingerprint.as_str()).collect_vec();
        let rows: Vec<(String, String)> =
            self.select_in("SELECT fingerprint, incident FROM signatures WHERE fingerprint", &keys).await?;
        Ok(rows.into_iter().map(|(fingerprint, incident)| (fingerprint.into(), incident.into())).collect())
    }

    /// The fingerprint that each of these anchors points at, if any.
    pub async fn anchored(&mut self, anchors: &[u64]) -> Result<FxHashMap<u64, Fingerprint>> {
        let keys = anchors.iter().map(|anchor| anchor.cast_signed()).sorted_unstable().dedup().collect_vec();
        let rows: Vec<(i64, String)> =
            self.select_in("SELECT anchor, fingerprint FROM anchors WHERE anchor", &keys).await?;
        Ok(rows.into_iter().map(|(anchor, fingerprint)| (anchor.cast_unsigned(), fingerprint.into())).collect())
    }

    pub async fn signatures(&mut self, fingerprints: &[&Fingerprint]) -> Result<Vec<StoredSignature>> {
        let keys = fingerprints.iter().map(|fingerprint| fingerprint.as_str()).collect_vec();
        let select = format!("SELECT {SIGNATURE} FROM signatures WHERE fingerprint");
        Ok(self.select_in(&select, &keys).await?.into_iter().map(signature_of).collect())
    }

    /// Those of the latest few thousand signatures that have `text` in them, in any letter case.
    pub async fn signatures_containing(&mut self, text: &str) -> Result<Vec<StoredSignature>> {
        let select = format!(
            "SELECT {SIGNATURE} FROM (
                 SELECT *, lower(kind || ' ' || message || ' ' || trace) AS whole FROM signatures ORDER BY id DESC LIMIT 5000
             ) latest WHERE replace(whole, $1, '') <> whole OR $1 = '' ORDER BY fingerprint"
        );
        Ok(query!(self, query_as, fetch_all, select, &text.trim().to_ascii_lowercase())?
            .into_iter()
            .map(signature_of)
            .collect())
    }

    pub async fn add_signatures(&mut self, signatures: &[(StoredSignature, Vec<u64>)]) -> Result<()> {
        let insert = format!("INSERT INTO signatures ({SIGNATURE})");
        insert!(self, insert, "", signatures, |(StoredSignature { fingerprint, incident, text }, _)| [
            fingerprint.as_str(),
            incident.as_str(),
            &text.kind,
            &text.message,
            &text.trace,
            &text.statement
        ]);
        let anchors = signatures
            .iter()
            .flat_map(|(signature, anchors)| anchors.iter().map(|a| (a.cast_signed(), signature.fingerprint.as_str())));
        let anchors = anchors.collect::<BTreeMap<_, _>>().into_iter().collect_vec();
        let latest_wins = "ON CONFLICT (anchor) DO UPDATE SET fingerprint = excluded.fingerprint";
        insert!(self, "INSERT INTO anchors", latest_wins, anchors, |&(anchor, fingerprint)| [anchor, fingerprint]);
        Ok(())
    }

    pub async fn add_sightings(&mut self, run: RunKey, at: Timestamp, incidents: &[&IncidentId]) -> Result<()> {
        insert!(self, "INSERT INTO incidents", "ON CONFLICT DO NOTHING", incidents, |id| [id.as_str()]);
        insert!(self, "INSERT INTO sightings", "ON CONFLICT DO NOTHING", incidents, |id| [id.as_str(), at, run]);
        Ok(())
    }

    /// When each incident was first and last seen up to `until`, in runs other than `without`.
    pub async fn seen(
        &mut self,
        incidents: &[&IncidentId],
        until: Timestamp,
        without: Option<RunKey>,
        forks: Forks,
    ) -> Result<BTreeMap<IncidentId, Seen>> {
        let trusted = match forks {
            Forks::Counted => "",
            Forks::LeftOut => "AND EXISTS (SELECT 1 FROM runs r WHERE r.id = s.run_id AND r.branch NOT LIKE '%:%')",
        };
        let (until, without) = (until.as_millisecond(), without.map_or(-1, |run| run.0));
        let end = |order| {
            format!(
                "SELECT run_id FROM sightings s WHERE s.incident = g.incident AND at <= {until} AND run_id <> {without}
                 {trusted} ORDER BY at {order}, run_id {order} LIMIT 1"
            )
        };
        let select = format!(
            "SELECT g.incident, a.at, a.commit_sha, z.at, z.commit_sha
             FROM incidents g JOIN runs a ON a.id = ({}) JOIN runs z ON z.id = ({}) WHERE g.incident",
            end("ASC"),
            end("DESC")
        );
        let keys = incidents.iter().map(|incident| incident.as_str()).collect_vec();
        let sighting = |at, commit| anyhow::Ok(Sighting { at: time(at)?, commit });
        let rows: Vec<(String, i64, String, i64, String)> = self.select_in(&select, &keys).await?;
        rows.into_iter()
            .map(|(id, a, first, z, last)| {
                Ok((id.into(), Seen { first: sighting(a, first)?, last: sighting(z, last)? }))
            })
            .collect()
    }
}
