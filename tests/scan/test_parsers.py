"""A job that is handed to the parsers gets an answer or an error, and is never waited for in vain."""

import threading

from envvars_core.scan.ir.answers import Answers
from envvars_core.scan.ir.jobs import Job
from envvars_core.scan.ir.parsers import Parsers
from scanning import BY_NAME


def test_running_out_of_stack_loses_no_job():
    parsers, job, answers = Parsers(Answers(), 1), Job(BY_NAME["python"], "x = 1"), []

    def ask_from_every_depth():
        try:
            ask_from_every_depth()
        except RecursionError:
            answers.extend(parsers.run([job]))

    thread = threading.Thread(target=ask_from_every_depth, daemon=True)
    thread.start()
    thread.join(60)
    assert [answer.error for answer in answers] == [None]
