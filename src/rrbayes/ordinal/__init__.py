"""The one model: ordered answers, through a device, in groups. Knows no file and no paper."""
