// The modules of this SDK. <opencv2/opencv.hpp> includes the header of each.
// It has no include guard, because a precompiled header may have read it before a module was added to the SDK.

#define HAVE_OPENCV_CORE
#define HAVE_OPENCV_IMGCODECS
#define HAVE_OPENCV_IMGPROC

#if __has_include(<opencv2/alphamat.hpp>)
#define HAVE_OPENCV_ALPHAMAT
#endif
#if __has_include(<opencv2/aruco.hpp>)
#define HAVE_OPENCV_ARUCO
#endif
#if __has_include(<opencv2/barcode.hpp>)
#define HAVE_OPENCV_BARCODE
#endif
#if __has_include(<opencv2/bgsegm.hpp>)
#define HAVE_OPENCV_BGSEGM
#endif
#if __has_include(<opencv2/bioinspired.hpp>)
#define HAVE_OPENCV_BIOINSPIRED
#endif
#if __has_include(<opencv2/calib3d.hpp>)
#define HAVE_OPENCV_CALIB3D
#endif
#if __has_include(<opencv2/ccalib.hpp>)
#define HAVE_OPENCV_CCALIB
#endif
#if __has_include(<opencv2/cvv.hpp>)
#define HAVE_OPENCV_CVV
#endif
#if __has_include(<opencv2/dnn.hpp>)
#define HAVE_OPENCV_DNN
#endif
#if __has_include(<opencv2/dnn_superres.hpp>)
#define HAVE_OPENCV_DNN_SUPERRES
#endif
#if __has_include(<opencv2/dpm.hpp>)
#define HAVE_OPENCV_DPM
#endif
#if __has_include(<opencv2/face.hpp>)
#define HAVE_OPENCV_FACE
#endif
#if __has_include(<opencv2/features2d.hpp>)
#define HAVE_OPENCV_FEATURES2D
#endif
#if __has_include(<opencv2/flann.hpp>)
#define HAVE_OPENCV_FLANN
#endif
#if __has_include(<opencv2/freetype.hpp>)
#define HAVE_OPENCV_FREETYPE
#endif
#if __has_include(<opencv2/fuzzy.hpp>)
#define HAVE_OPENCV_FUZZY
#endif
#if __has_include(<opencv2/hdf.hpp>)
#define HAVE_OPENCV_HDF
#endif
#if __has_include(<opencv2/hfs.hpp>)
#define HAVE_OPENCV_HFS
#endif
#if __has_include(<opencv2/highgui.hpp>)
#define HAVE_OPENCV_HIGHGUI
#endif
#if __has_include(<opencv2/img_hash.hpp>)
#define HAVE_OPENCV_IMG_HASH
#endif
#if __has_include(<opencv2/intensity_transform.hpp>)
#define HAVE_OPENCV_INTENSITY_TRANSFORM
#endif
#if __has_include(<opencv2/line_descriptor.hpp>)
#define HAVE_OPENCV_LINE_DESCRIPTOR
#endif
#if __has_include(<opencv2/mcc.hpp>)
#define HAVE_OPENCV_MCC
#endif
#if __has_include(<opencv2/ml.hpp>)
#define HAVE_OPENCV_ML
#endif
#if __has_include(<opencv2/objdetect.hpp>)
#define HAVE_OPENCV_OBJDETECT
#endif
#if __has_include(<opencv2/optflow.hpp>)
#define HAVE_OPENCV_OPTFLOW
#endif
#if __has_include(<opencv2/phase_unwrapping.hpp>)
#define HAVE_OPENCV_PHASE_UNWRAPPING
#endif
#if __has_include(<opencv2/photo.hpp>)
#define HAVE_OPENCV_PHOTO
#endif
#if __has_include(<opencv2/plot.hpp>)
#define HAVE_OPENCV_PLOT
#endif
#if __has_include(<opencv2/quality.hpp>)
#define HAVE_OPENCV_QUALITY
#endif
#if __has_include(<opencv2/rapid.hpp>)
#define HAVE_OPENCV_RAPID
#endif
#if __has_include(<opencv2/rgbd.hpp>)
#define HAVE_OPENCV_RGBD
#endif
#if __has_include(<opencv2/saliency.hpp>)
#define HAVE_OPENCV_SALIENCY
#endif
#if __has_include(<opencv2/shape.hpp>)
#define HAVE_OPENCV_SHAPE
#endif
#if __has_include(<opencv2/signal.hpp>)
#define HAVE_OPENCV_SIGNAL
#endif
#if __has_include(<opencv2/stereo.hpp>)
#define HAVE_OPENCV_STEREO
#endif
#if __has_include(<opencv2/stitching.hpp>)
#define HAVE_OPENCV_STITCHING
#endif
#if __has_include(<opencv2/structured_light.hpp>)
#define HAVE_OPENCV_STRUCTURED_LIGHT
#endif
#if __has_include(<opencv2/superres.hpp>)
#define HAVE_OPENCV_SUPERRES
#endif
#if __has_include(<opencv2/surface_matching.hpp>)
#define HAVE_OPENCV_SURFACE_MATCHING
#endif
#if __has_include(<opencv2/text.hpp>)
#define HAVE_OPENCV_TEXT
#endif
#if __has_include(<opencv2/tracking.hpp>)
#define HAVE_OPENCV_TRACKING
#endif
#if __has_include(<opencv2/video.hpp>)
#define HAVE_OPENCV_VIDEO
#endif
#if __has_include(<opencv2/videoio.hpp>)
#define HAVE_OPENCV_VIDEOIO
#endif
#if __has_include(<opencv2/videostab.hpp>)
#define HAVE_OPENCV_VIDEOSTAB
#endif
#if __has_include(<opencv2/viz.hpp>)
#define HAVE_OPENCV_VIZ
#endif
#if __has_include(<opencv2/wechat_qrcode.hpp>)
#define HAVE_OPENCV_WECHAT_QRCODE
#endif
#if __has_include(<opencv2/ximgproc.hpp>)
#define HAVE_OPENCV_XIMGPROC
#endif
#if __has_include(<opencv2/xobjdetect.hpp>)
#define HAVE_OPENCV_XOBJDETECT
#endif
#if __has_include(<opencv2/xphoto.hpp>)
#define HAVE_OPENCV_XPHOTO
#endif
