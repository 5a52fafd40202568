"""Open the database for the operator's commands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, DBAPIError

from fscore.errors import InputError
from fscore_migrations.revisions import SchemaError, prepare
from fscore_store.errors import StorageError, UnavailableError
from fscore_store.settings import Settings
from fscore_store.sql.database import Database


@contextmanager
def configured_database(ready: Callable[[Database], None] = prepare) -> Iterator[Database]:
    """The configured database. A fault of set-up becomes a message without a traceback."""
    try:
        db = Database(Settings())
        try:
            ready(db)
            yield db
        finally:
            db.engine.dispose()
    except ValidationError as error:
        faults = (
            f"FSCORE_{each['loc'][0]}".upper() + f": {each['msg']}." for each in error.errors()
        )
        raise click.ClickException(" ".join(faults)) from None
    except ArgumentError:
        form = "postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH"
        raise click.ClickException(f"FSCORE_DATABASE_URL must be {form}.") from None
    except DBAPIError as error:
        raise click.ClickException(f"The database cannot be used: {error.orig}") from None
    except (StorageError, UnavailableError) as error:
        driver = f"\n{error.__cause__}" if error.__cause__ else ""
        raise click.ClickException(f"The database cannot be used. {error}{driver}") from None
    except (SchemaError, InputError, OSError) as error:
        raise click.ClickException(str(error)) from None
