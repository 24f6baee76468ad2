"""A durable job keeps its state in a row (`models.Job`), so that any worker can resume its work (`runs.JobRun`)."""
