"""One viewer's uploads, results and jobs. They live only in memory."""
