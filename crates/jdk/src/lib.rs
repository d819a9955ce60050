//! Boots the OpenJDK class library and serves its native interfaces.
