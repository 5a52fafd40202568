FROM python:3.15-slim AS build
RUN pip install --no-cache-dir "uv>=0.14,<0.15"
ENV UV_PROJECT_ENVIRONMENT=/opt/fscore UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
# Dependencies get a layer of their own, so that a change to the code does not reinstall them.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-default-groups --no-install-project
COPY . .
RUN uv sync --locked --no-default-groups --no-editable

FROM python:3.15-slim
RUN useradd --create-home --uid 10001 fscore && install -d -o fscore /home/fscore/.cache
COPY --from=build /opt/fscore /opt/fscore
ENV PATH=/opt/fscore/bin:$PATH NUMBA_CACHE_DIR=/home/fscore/.cache/numba
USER fscore
WORKDIR /home/fscore
EXPOSE 8000
CMD ["fscore", "serve", "--host", "0.0.0.0"]
