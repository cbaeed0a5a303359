"""Video, and the audio formats that libsndfile lacks, by way of FFmpeg's libraries."""

import io
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
import soundfile

AUDIO_SUFFIXES = (
    ".wav", ".flac", ".mp3", ".ogg", ".opus", ".sph", ".aif", ".aiff", ".m4a", ".aac", ".wma",
    ".amr", ".mp4", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".mts", ".3gp",
)  # fmt: skip
LONGEST_S = 12 * 3600
# Not playlists, which would have FFmpeg open whatever files and addresses they name.
_CONTAINERS = "mov,matroska,avi,asf,mpeg,mpegts,flv,ogg,aac,ac3,amr,mp3,wav,flac,aiff,caf,wv"


@lru_cache(maxsize=1)
def as_wav(path: Path, version: int) -> bytes:
    """The first audio track, in mono. Raises ValueError with the cause."""
    import av

    wav = io.BytesIO()
    try:
        with av.open(f"file:{path}", options={"format_whitelist": _CONTAINERS}) as container:
            frames = container.decode(audio=0) if container.streams.audio else iter(())
            if (first := next(frames, None)) is None:
                raise ValueError("it has no audio track")
            rate = first.sample_rate
            resampler = av.AudioResampler("s16", "mono", rate)
            with soundfile.SoundFile(wav, "w", rate, 1, "PCM_16", format="RF64") as out:
                # Subtitles count from the picture's start, and the sound may start later.
                delay = (first.time or 0) - (container.start_time or 0) / av.time_base
                out.write(np.zeros(round(min(max(delay, 0), LONGEST_S) * rate), np.int16))
                for frame in chain([first], frames):
                    if out.frames > LONGEST_S * rate:
                        raise ValueError(f"it lasts over {LONGEST_S // 3600} hours")
                    for mono in resampler.resample(frame):
                        out.write(mono.to_ndarray()[0])
    except (av.FFmpegError, soundfile.LibsndfileError):
        raise ValueError("it is damaged, or not audio or video") from None
    return wav.getvalue()
