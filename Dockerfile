FROM python:3.15-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /src
COPY run requirements.txt ./
# `cpu`, or `default` for an NVIDIA GPU.
ARG TORCH_BUILD=cpu
ARG TORCH_INDEX=
RUN PIP_NO_CACHE_DIR=1 PIGEONHOLE_TORCH_BUILD=$TORCH_BUILD PIGEONHOLE_TORCH_INDEX=$TORCH_INDEX \
    sh run install
ENV PATH=/src/.venv/bin:$PATH

# Tesseract's codes besides `eng`, such as `deu+chi_sim`.
ARG IMAGE_LANGUAGES=
RUN apt-get update \
    && echo "$IMAGE_LANGUAGES" | tr '_+, ' '-\n\n\n' | sed -n 's/^./tesseract-ocr-&/p' \
    | xargs --no-run-if-empty apt-get install -y --no-install-recommends \
    && rm -rf /var/lib/apt/lists/*

COPY . .
# The owner of the host's mounted directories.
ARG USER_ID=1000
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home --non-unique --uid "$USER_ID" pigeonhole \
    && install -d -o pigeonhole -m 700 /data /weights

USER pigeonhole
WORKDIR /data
ENV PIGEONHOLE_DATA=/data HF_HOME=/weights PIGEONHOLE_IMAGE_LANGUAGES=$IMAGE_LANGUAGES
ENTRYPOINT ["pigeonhole"]
