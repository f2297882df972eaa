<?xml version="1.0" encoding="UTF-8"?>
<!-- The Fast DDS profile of network:=subnet, unless the user has one. See loopback.xml. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="mavevo" is_default_profile="true">
    <rtps>
      <propertiesPolicy>
        <properties>
          <property><name>fastdds.type_propagation</name><value>disabled</value></property>
        </properties>
      </propertiesPolicy>
    </rtps>
  </participant>
</profiles>
