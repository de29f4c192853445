//! Finds the earlier failures that new ones resemble, through the store's index.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::fingerprint::Fingerprint;
use crate::fingerprint::trace::Trace;
use crate::incident::{Features, closest};
use crate::store::{Session, StoredSignature};

pub struct SimilarFailures {
    anchored: FxHashMap<u64, Fingerprint>,
    earlier: BTreeMap<Fingerprint, (Features, StoredSignature)>,
}

impl SimilarFailures {
    pub async fn find(session: &mut Session, causes: impl IntoIterator<Item = &Features>) -> Result<Self> {
        let anchors = causes.into_iter().flat_map(Features::anchors).collect_vec();
        let anchored = session.anchored(&anchors).await?;
        let stored = session.signatures(&anchored.values().unique().collect_vec()).await?;
        let described = |s: StoredSignature| (s.fingerprint.clone(), (Features::of_cause(&Trace::parse(&s.text)), s));
        Ok(Self { anchored, earlier: stored.into_par_iter().map(described).collect() })
    }

    /// The earlier failure most like `cause`, which must be one of those asked about, with their similarity.
    pub fn closest(&self, cause: &Features) -> Option<(f32, &StoredSignature)> {
        let candidates = cause.anchors().into_iter().filter_map(|anchor| self.earlier.get(self.anchored.get(&anchor)?));
        closest(cause, candidates.map(|(features, signature)| (features, signature)))
    }
}
