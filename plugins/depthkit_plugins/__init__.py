"""The statistics and transforms that come with depthkit. They use only its public contract."""
