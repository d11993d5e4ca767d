"""What the model found in an article, in the terms that are stored and sent."""

from dataclasses import dataclass
from datetime import datetime

from harte_core import Prediction, Severity, Taxonomy
from monitor.companies import Company, companies_of
from monitor.ingest.parse import Article


@dataclass(frozen=True)
class RiskEvent:
    label: str
    name: str
    category: str
    severity: Severity
    score: float
    evidence: str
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
    severity: Severity  # of the confident labels
    uncertainty: float
    model_version: str


def events_of(text: str, prediction: Prediction, taxonomy: Taxonomy) -> list[RiskEvent]:
    return [
        RiskEvent(
            label=key,
            name=taxonomy[key].name,
            category=taxonomy.lineage(key)[0],
            severity=taxonomy[key].severity,
            score=round(prediction.scores[key], 4),
            evidence=prediction.evidence[key],
            companies=companies_of(prediction.evidence[key], text),
        )
        for key in prediction.labels
    ]
