"""S3's client. A key has one version, the latest."""

import io
from bisect import bisect_left, bisect_right, insort
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import takewhile

from testkit.simulation.clients import Client, refusal
from testkit.simulation.usage import Rate

_PAGE = 1000


class S3(Client):
    def __init__(self, timeline, sdk_cpu):
        super().__init__(timeline, sdk_cpu)
        self.stored = Counter()  # bytes, by the first part of the key
        self.write_rate = Rate()  # by the same
        self._objects = defaultdict(dict)  # by bucket and key: the bytes, and when they were put
        self._keys = defaultdict(list)

    def put_object(self, **request):
        bucket, key, data = request["Bucket"], request["Key"], bytes(request["Body"])
        self._arrive("PutObject", size=len(data))
        self._bill("S3 writes")
        self._set(bucket, key, (data, self._timeline.time))
        return self._reply("PutObject", {"VersionId": _version(self._timeline.time)})

    def delete_object(self, **request):
        self._arrive("DeleteObject")
        self._set(request["Bucket"], request["Key"], None)
        return self._reply("DeleteObject", {})

    def _set(self, bucket, key, new):
        objects, keys, folder = self._objects[bucket], self._keys[bucket], key.partition("/")[0]
        self.write_rate.add(self._timeline.time, folder, 1)
        if old := objects.pop(key, None):
            self.stored[folder] -= len(old[0])
            del keys[bisect_left(keys, key)]
        if new:
            self.stored[folder] += len(new[0])
            objects[key] = new
            insort(keys, key)

    def get_object(self, **request):
        data = self._find("GetObject", request, "NoSuchKey")
        return self._reply(
            "GetObject", {"Body": io.BytesIO(data), "ContentLength": len(data)}, size=len(data)
        )

    def head_object(self, **request):
        return self._reply("HeadObject", {"ContentLength": len(self._find("HeadObject", request, "404"))})

    def _find(self, operation, request, missing):
        self._arrive(operation)
        self._bill("S3 reads")
        if request["Key"] not in self._objects[request["Bucket"]]:
            raise refusal(missing, operation)
        return self._objects[request["Bucket"]][request["Key"]][0]

    def list_objects_v2(self, **request):
        self._arrive("ListObjects")
        self._bill("S3 writes")
        objects, keys, prefix = (
            self._objects[request["Bucket"]],
            self._keys[request["Bucket"]],
            request["Prefix"],
        )
        start = max(bisect_left(keys, prefix), bisect_right(keys, request.get("StartAfter", "")))
        most = request.get("MaxKeys", _PAGE)
        found = list(takewhile(lambda key: key.startswith(prefix), keys[start : start + most + 1]))
        contents = [_listed(key, objects[key][1]) for key in found[:most]]
        return self._reply(
            "ListObjects", {"Contents": contents, "IsTruncated": len(found) > most}, len(contents)
        )

    def _pages_of_list_objects_v2(self, **request):
        while True:
            yield (page := self.list_objects_v2(**request))
            if not page["IsTruncated"]:
                return
            request["StartAfter"] = page["Contents"][-1]["Key"]

    def _pages_of_list_object_versions(self, **request):
        return ({"Versions": page["Contents"]} for page in self._pages_of_list_objects_v2(**request))


def _listed(key, moment):
    return {"Key": key, "LastModified": datetime.fromtimestamp(moment, UTC), "VersionId": _version(moment)}


def _version(moment):
    return moment.hex()
