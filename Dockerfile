FROM python:3.14.8-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /src

COPY scripts/system.sh .
RUN sh system.sh base && sh system.sh browser && rm -r /var/lib/apt/lists/*

# The libraries come before the code, so that a change to it does not download them again.
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > requirements.txt \
    && pip install --constraint constraints.txt --requirement requirements.txt

COPY README.md LICENSE NOTICE ./
COPY sitesift sitesift
RUN pip install --no-deps .

# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --create-home --uid 10001 sitesift && install -d -o sitesift -g sitesift /home/sitesift/.cache
WORKDIR /home/sitesift
CMD ["sitesift", "--help"]

# PyTorch's wheels bring cuDNN and most of CUDA; the extra adds cuRAND, without which OCR cannot use the GPU.
# The two builds of ONNX Runtime share a folder, so one must go first.
FROM base AS gpu
RUN pip uninstall --yes onnxruntime \
    && pip install --constraint /src/constraints.txt \
        "onnxruntime-gpu[cuda]==$(sed -n 's/^onnxruntime==//p' /src/constraints.txt)"
USER 10001

FROM base AS cpu
USER 10001
