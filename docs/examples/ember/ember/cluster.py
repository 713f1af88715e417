import os


def credentials() -> tuple[str, int]:
    """The token and the rank with which a worker joins a cluster."""
    return os.environ["EMBER_CLUSTER_TOKEN"], int(os.environ.get("EMBER_WORKER_RANK", "0"))
