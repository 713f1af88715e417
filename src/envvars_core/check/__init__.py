"""The drift check: rules, ignore comments, the baseline and the reporters."""
