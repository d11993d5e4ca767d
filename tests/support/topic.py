"""A Kafka topic of a test's own."""

from contextlib import closing, suppress

from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import RetriableError

from tests.support.news import encoded
from tests.support.waiting import eventually


class Topic:
    """Three partitions, and a consumer group of the same name."""

    def __init__(self, servers, name):
        self.servers, self.name = servers, name
        self.admin = KafkaAdminClient(bootstrap_servers=servers)
        self.admin.create_topics({name: {"num_partitions": 3, "replication_factor": 1}})
        eventually(self._has_coordinator)

    def _has_coordinator(self):
        """A new broker has none until it is first asked."""
        with suppress(RetriableError):
            return self.committed() == 0

    def send(self, items, partitions=3, **options):
        with closing(KafkaProducer(bootstrap_servers=self.servers, **options)) as producer:
            sent = [
                producer.send(self.name, item and encoded(item), b"key", partition=n % partitions)
                for n, item in enumerate(items)
            ]
            for future in sent:
                future.get(30)

    def committed(self):
        offsets = self.admin.list_group_offsets(self.name)[self.name]
        return sum(max(position.offset, 0) for position in offsets.values())

    def members(self):
        return len(self.admin.describe_groups([self.name])[self.name]["members"])
