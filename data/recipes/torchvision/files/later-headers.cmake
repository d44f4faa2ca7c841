# Upstream's own vision.h is installed later, and so replaces this one.
install(DIRECTORY "${PROJECT_SOURCE_DIR}/later-headers/" DESTINATION include/torchvision)
