"""Speech translation recipes on ESPnet."""
