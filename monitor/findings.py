"""What the model found in an article, in the terms that are stored and sent."""

from dataclasses import dataclass
from datetime import datetime

from harte_core import Prediction, Severity, Taxonomy, normalise
from monitor.companies import Company, companies_in, companies_of, likely_names
from monitor.ingest.parse import Article


@dataclass(frozen=True)
class RiskEvent:
    label: str
    name: str
    category: str
    severity: Severity
    score: float
    evidence: str  # a sentence a line
    companies: list[Company]


@dataclass(frozen=True)
class Finding:
    """A stored article that has events."""

    article_id: int
    article: Article
    news_time: datetime
    late: bool
    events: list[RiskEvent]
    confident: frozenset[str]
    hearsay: bool  # every confident label rests on a rumour
    severity: Severity  # of the confident labels
    uncertainty: float
    model_version: str


def events_of(text: str, prediction: Prediction, taxonomy: Taxonomy) -> list[RiskEvent]:
    events = []
    for key in prediction.labels:
        sentences = _one_a_party([prediction.evidence[key], *prediction.mentions.get(key, ())])
        companies = (company for s in sentences for company in companies_of(s, text))
        events.append(
            RiskEvent(
                label=key,
                name=taxonomy[key].name,
                category=taxonomy.lineage(key)[0],
                severity=taxonomy[key].severity,
                score=round(prediction.scores[key], 4),
                evidence="\n".join(sentences),
                companies=list(dict.fromkeys(companies)),
            )
        )
    return events


def _one_a_party(sentences: list[str]) -> list[str]:
    """The first, and each that is about someone whom those before it leave out."""
    kept: list[str] = []
    said = ""
    for sentence in sentences:
        names = [company.name for company in companies_in(sentence)] + likely_names(sentence)
        if not kept or any(normalise(name) not in said for name in names):
            kept.append(sentence)
            said += normalise(sentence)
    return kept
