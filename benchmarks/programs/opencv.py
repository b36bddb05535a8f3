"""opencv.py QUALITY OUTPUT PHOTO...: OpenCV's Stitcher at its defaults; prints the photos used."""

import sys
from concurrent.futures import ThreadPoolExecutor

import cv2

quality, output, *paths = sys.argv[1:]
with ThreadPoolExecutor(cv2.getNumThreads()) as pool:
    photos = list(pool.map(cv2.imread, paths))
stitcher = cv2.Stitcher.create()
status, picture = stitcher.stitch(photos)
if status != cv2.Stitcher_OK:
    sys.exit(f"the Stitcher returned {status}")
cv2.imwrite(output, picture, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])
print(len(stitcher.component()))
