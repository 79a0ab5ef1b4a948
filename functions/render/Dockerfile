# The render function. Build it from the project's folder, as docs/deploy.md shows.
FROM python:3.13-slim-bookworm AS packages
RUN pip install --no-cache-dir "uv>=0.14,<0.15"
WORKDIR /project
COPY pyproject.toml uv.lock ./
RUN uv export --quiet --frozen --no-dev --no-emit-project --extra documents --extra browser --prune apprise \
      --output-file locked.txt \
 && uv pip install --system --no-deps --only-binary :all: --target /var/task --requirements locked.txt \
 && uv pip install --system --only-binary :all: --target /var/task "awslambdaric>=4,<5"
COPY layers/core/sitefacts /var/task/sitefacts
COPY functions/render/app.py functions/render/chromium /var/task/
# A function cannot write bytecode, and runs as a user that owns nothing.
RUN python -m compileall -q --invalidation-mode unchecked-hash /var/task \
 && chmod +x /var/task/chromium && chmod -R a+rX /var/task

FROM python:3.13-slim-bookworm
RUN apt-get update \
 && apt-get install --yes --no-install-recommends chromium-headless-shell fonts-liberation \
 && rm -rf /var/lib/apt/lists/* \
 && python -m compileall -q /usr/local/lib/python3.13
COPY --from=packages /var/task /var/task
WORKDIR /var/task
ENV PYTHONPATH=/var/task SITEFACTS_BROWSER=/var/task/chromium
USER nobody
ENTRYPOINT ["/usr/local/bin/python", "-m", "awslambdaric"]
CMD ["app.handler"]
