"""Many runs at once: a sweep's file, its runs, who does them, and what they add up to."""
