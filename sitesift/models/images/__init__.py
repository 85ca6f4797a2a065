"""Pictures that come as files: gambling banners, and image spam. `classifier` is where to start."""
