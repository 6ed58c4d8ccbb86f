"""What every layer needs: errors, compilation, threads, tasks and progress."""
