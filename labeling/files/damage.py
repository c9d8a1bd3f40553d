"""Say which file is broken, whichever library found it out."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import ParseError

from labeling.errors import UserError

# What libraries raise for a broken file. pyarrow's errors are ValueErrors and OSErrors.
_BROKEN_PACKING = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)
_BROKEN_CONTENT = (ParseError, ValueError, LookupError, OverflowError)


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except (*_BROKEN_PACKING, *_BROKEN_CONTENT) as error:
        raise UserError(f"{name}: is damaged or incomplete ({error}). Save or download it again.") from error
    except OSError as error:
        raise UserError(f"{name}: could not be read ({error.strerror or error}).") from error
